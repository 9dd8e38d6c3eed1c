#include "paddle_lite/batching/unseen_values.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>
#include <vector>

#include "base/check.h"
#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/data/tag_scheme.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

void AllowUnknownClasses(const Graph& graph, const Plan& plan, EncodingTally& tally) {
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    if (node.config->data().has_label() || node.config->data().has_tags())
      tally.unknown_classes[node.encoder];
  }
  for (size_t index = 0; index < graph.nodes().size(); ++index) {
    const Node& reader = graph.nodes()[index];
    for (size_t slot = 0; plan.nodes[index].needed && slot < reader.inputs.size(); ++slot) {
      if (reader.spec.loss != LossKind::kClasses || slot != 1)
        tally.unknown_classes.erase(graph.node(reader.inputs[slot]).encoder);
    }
  }
}

void SumOverRanks(EncodingTally& tally, const std::vector<const Node*>& nodes,
                  Communicator& ranks) {
  std::vector<NotedValues*> unseen = {&tally.unseen_tokens, &tally.unknown_labels,
                                      &tally.unknown_tags, &tally.unknown_items,
                                      &tally.respelled_labels};
  for (const Node* node : nodes) {
    unseen.push_back(&tally.unseen_values[node->encoder]);
    if (tally.unknown_classes.contains(node->encoder))
      unseen.push_back(&tally.unknown_classes[node->encoder]);
  }
  const std::array counts = {&tally.lost_answers, &tally.missing_numbers, &tally.repeated_items};
  nlohmann::json own = {{"truncated", tally.truncated_texts}};
  for (const NotedValues* each : unseen) own["unseen"].push_back({each->count, each->first});
  for (const int64_t* count : counts) own["counts"].push_back(*count);

  const std::vector<uint8_t> bytes = nlohmann::json::to_cbor(own);
  const auto parts = ranks.Gather(std::as_bytes(std::span(bytes)));
  for (int rank = 0; rank < ranks.ranks(); ++rank) {
    if (rank == ranks.rank()) continue;
    const std::span<const uint8_t> part = ValuesIn<uint8_t>(parts[rank]);
    const nlohmann::json other = nlohmann::json::from_cbor(part.begin(), part.end());
    for (size_t i = 0; i < unseen.size(); ++i) {
      if (unseen[i]->count == 0) unseen[i]->first = other["unseen"][i][1];
      unseen[i]->count += other["unseen"][i][0].get<int64_t>();
    }
    for (size_t i = 0; i < counts.size(); ++i) *counts[i] += other["counts"][i].get<int64_t>();
    for (const nlohmann::json& cut : other["truncated"])
      tally.truncated_texts[cut[0].get<int32_t>()] += cut[1].get<int64_t>();
  }
}

std::vector<std::string> DescribeTally(const EncodingTally& tally, const std::string& name,
                                       int64_t samples) {
  std::vector<std::string> notices;
  // The notice starts with `count`, and is given only if that is above 0.
  const auto note = [&]<typename... Args>(int64_t count, fmt::format_string<const Args&...> text,
                                          const Args&... args) {
    if (count > 0)
      notices.push_back(fmt::format("{}: {} {}", name, count, fmt::format(text, args...)));
  };
  note(tally.missing_numbers, "missing numbers are replaced by their column's mean");
  note(tally.respelled_labels.count,
       "labels are read as the training data spelled them, such as {}",
       tally.respelled_labels.first);
  note(tally.unknown_labels.count,
       "labels that were not in the training data are left out, such as \"{:.60}\"",
       tally.unknown_labels.first);
  note(tally.unknown_items.count,
       "of {} rows have an item that training did not see, such as \"{:.60}\"; they count as "
       "misses, and are left out of the loss",
       samples, tally.unknown_items.first);
  note(tally.repeated_items,
       "of {} rows have an item that is in their user's history already; a test should have only "
       "rows that came after training's",
       samples);
  note(tally.unknown_tags.count,
       "words have a tag that training did not see, such as \"{:.60}\"; they count as misses, and "
       "are left out of the loss",
       tally.unknown_tags.first);
  for (const auto& [encoder, unknown] : tally.unknown_classes) {
    if (unknown.count == 0) continue;
    const std::string column = encoder->columns()[0].Describe();
    Require(unknown.count < samples,
            "{}: {}: no row has one of the model's classes; it has \"{:.60}\" where the model has "
            "names such as \"{:.60}\"",
            name, column, unknown.first, encoder->NameOf(0));
    notices.push_back(
        fmt::format("{}: {}: {} of {} rows have a class that training did not see, such as "
                    "\"{:.60}\"; they count as misses, and are left out of the loss",
                    name, column, unknown.count, samples, unknown.first));
  }
  note(tally.unseen_tokens.count, "tokens count as unseen in training, such as {:.60}",
       JsonString(tally.unseen_tokens.first));
  for (const auto& [max_length, count] : tally.truncated_texts)
    note(count, "{} cut to the max_length of {} tokens", count == 1 ? "text is" : "texts are",
         max_length);
  Require(tally.lost_answers == 0 || tally.lost_answers < samples,
          "{}: no conversation's answer fits in max_length, so there is nothing to learn", name);
  note(tally.lost_answers,
       "of {} conversations have no answer that fits in max_length, and so count for nothing",
       samples);
  for (const auto& [encoder, unseen] : tally.unseen_values) {
    if (unseen.count == 0) continue;
    notices.push_back(
        fmt::format("{}: {}: {} of {} values count as unseen in training, such as \"{:.60}\"", name,
                    encoder->columns()[0].Describe(), unseen.count, samples, unseen.first));
  }
  return notices;
}

std::optional<KnownClasses> SeparateUnknownClasses(const Graph& graph, const Batch& batch) {
  std::optional<KnownClasses> result;
  std::vector<int64_t> known;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    const std::vector<int32_t>& ids = batch.columns[node.column].ids;
    if (!node.config->data().has_label() || std::ranges::count(ids, kUnknownClass) == 0) continue;
    if (!result) {
      result = KnownClasses{batch, {}};
      known.resize(batch.samples);
      std::iota(known.begin(), known.end(), 0);
    }
    std::ranges::replace(result->all_with_placeholders.columns[node.column].ids, kUnknownClass, 0);
    std::erase_if(known, [&](int64_t sample) { return ids[sample] == kUnknownClass; });
  }
  if (result) GatherSamples(graph, batch, known, result->known_samples);
  return result;
}

std::optional<Batch> IgnoreUnknownTags(const Graph& graph, const Batch& batch) {
  const auto is_unknown = [](int32_t id) { return id == kUnknownTag || id == kUnknownInsideTag; };
  std::optional<Batch> result;
  for (const int input : graph.inputs()) {
    const Node& node = graph.node(input);
    if (!node.config->data().has_tags() ||
        std::ranges::none_of(batch.columns[node.column].ids, is_unknown))
      continue;
    if (!result) result = batch;
    std::ranges::replace_if(result->columns[node.column].ids, is_unknown, kIgnoredId);
  }
  return result;
}

}  // namespace paddle_lite
