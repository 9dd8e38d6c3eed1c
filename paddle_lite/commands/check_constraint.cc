#include "paddle_lite/commands/check_constraint.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "paddle_lite/generation/token_vocabulary.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/grammar/matcher.h"

namespace paddle_lite {
namespace {

// It is null if no text fits. A model's own schema serves only to generate, so it is read that way.
std::shared_ptr<const grammar::Grammar> CompileCheckedConstraint(
    const schema::CheckRequest& request, RequestContext& context) {
  const auto given = std::ranges::count(
      std::array{request.has_json_schema(), request.has_regex(), !request.choices().empty()}, true);
  grammar::GrammarBuilder builder;
  if (given == 0 && context.has_model()) {
    const std::string kept =
        context.GetModel()->graph.config().proto().model().generation().json_schema();
    if (!kept.empty() && kept != "false") {
      const auto rule = builder.JsonSchema(kept, /*closes_objects=*/true);
      return std::move(builder).Build(rule);
    }
  }
  Require(given == 1,
          "to judge texts, check needs exactly one of json_schema, regex and choices, or a model "
          "that keeps a schema");
  std::vector<grammar::GrammarBuilder::Rule> rules;
  if (request.has_json_schema())
    rules.push_back(
        AtPlace("json_schema", [&] { return builder.JsonSchema(request.json_schema()); }));
  if (request.has_regex())
    rules.push_back(AtPlace("regex", [&] { return builder.Regex(request.regex()); }));
  for (const std::string& choice : request.choices()) rules.push_back(builder.Literal(choice));
  const auto any = builder.AnyOf(std::move(rules));
  return builder.IsSatisfiable(any) ? std::move(builder).Build(any) : nullptr;
}

// Finds few tokens that spell a text exactly. The tokenizer would not do, since it may normalize.
class ExactTokenizer {
 public:
  explicit ExactTokenizer(const grammar::TokenTrie& trie) : trie_(trie) {
    for (int32_t id = 0; id < trie.size(); ++id) {
      if (trie.BytesOf(id, /*is_first=*/false).empty()) continue;
      for (const bool is_first : {false, true})
        ids_[is_first ? 1 : 0].emplace(trie.BytesOf(id, is_first), id);
    }
  }

  // It tries longer tokens first, and backs up where no token goes on.
  std::optional<std::vector<int32_t>> Spell(std::string_view text) const {
    struct Step {
      size_t at;
      bool is_first;
      size_t untried;  // The tokens of fewer bytes than this.
      int32_t id = 0;
    };
    const auto step_at = [&](size_t at, bool is_first) {
      return Step{at, is_first, std::min<size_t>(trie_.longest(), text.size() - at) + 1};
    };
    std::vector<std::array<bool, 2>> is_reached(text.size() + 1);
    std::vector<Step> steps = {step_at(0, true)};
    while (!steps.empty() && steps.back().at < text.size()) {
      Step& step = steps.back();
      if (step.untried == 0) {
        steps.pop_back();
        continue;
      }
      const auto& ids = ids_[step.is_first ? 1 : 0];
      const auto token = ids.find(text.substr(step.at, --step.untried));
      if (token == ids.end()) continue;
      step.id = token->second;
      const Step next = step_at(step.at + step.untried, trie_.Opens(step.id));
      if (!std::exchange(is_reached[next.at][next.is_first ? 1 : 0], true)) steps.push_back(next);
    }
    if (steps.empty()) return std::nullopt;
    std::vector<int32_t> ids(steps.size() - 1);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = steps[i].id;
    return ids;
  }

 private:
  const grammar::TokenTrie& trie_;
  std::array<std::unordered_map<std::string_view, int32_t>, 2>
      ids_;  // Later tokens, and first ones.
};

struct MaskTimes {
  std::chrono::duration<double, std::micro> total{};
  int64_t count = 0;
};

bool PassesMasks(const std::vector<int32_t>& ids, grammar::Matcher matcher, MaskTimes& times) {
  for (const int32_t id : ids) {
    const auto start = std::chrono::steady_clock::now();
    const std::span<const uint64_t> mask = matcher.Mask();
    times.total += std::chrono::steady_clock::now() - start;
    ++times.count;
    if ((mask[id / 64] >> id % 64 & 1) == 0 || !matcher.Accept(id)) return false;
  }
  return matcher.CanEnd();
}

// Bytes are counted from 1.
std::string DescribeRejection(std::string_view text, grammar::Matcher matcher) {
  size_t at = 0;
  while (at < text.size() && matcher.AcceptBytes(text.substr(at, 1))) ++at;
  if (at == text.size())
    return matcher.CanEnd() ? "rejected" : fmt::format("rejected: incomplete after byte {}", at);
  while (at > 0 && (text[at] & 0xC0) == 0x80) --at;
  return fmt::format("rejected at byte {}, where it goes on with {}", at + 1,
                     JsonString(fmt::format("{:.20}", text.substr(at))));
}

}  // namespace

bool ChecksConstraint(const schema::CheckRequest& request) {
  return request.source().has_model() || request.has_input() || request.has_json_schema() ||
         request.has_regex() || !request.choices().empty();
}

CommandResult CheckConstraint(const schema::CheckRequest& request, RequestContext& context) {
  Require(
      !request.has_train_data() && !request.has_samples() && !request.gradients() && !request.dot(),
      "train_data, samples, gradients and dot are for checking a config, not a model's texts");
  const auto constraint = CompileCheckedConstraint(request, context);
  if (!context.has_model())
    throw RequestError(RequestError::Kind::kMissing, "model",
                       "check needs --model, whose tokens spell the texts");
  if (!request.has_input())
    throw RequestError(RequestError::Kind::kMissing, "input",
                       "check needs --input, with a `text` or a `completion` in each row");
  const SharedModel model = context.GetModel();
  const Graph& graph = model->graph;
  Require(graph.generation().has_value(),
          "the model does not generate text, so it takes no constraint");
  const auto trie =
      MakeTokenTrie(TextCodec(graph.node(graph.generation()->feed)), graph.generation()->end_ids);
  const ExactTokenizer tokenizer(*trie);
  const auto automaton =
      constraint ? std::make_shared<grammar::Automaton>(constraint, trie) : nullptr;

  CommandResult result = {{{"accepted", OrderedJson::array()}}};
  if (!constraint) result.text = "No text fits the constraint.\n";
  MaskTimes times;
  DataFiles files = model->Files(request.input(), "input");
  // How the training data was read says nothing about these rows.
  files.options.config = files.options.explicit_config;
  const std::vector<ColumnRef> columns = {
      {.name = "text",
       .keeps_spaces = true,
       .takes_no_list = true,
       .alternative = "completion",
       .takes_whole_line = true},
      {.name = "completion", .is_optional = true, .keeps_spaces = true, .takes_no_list = true}};
  for (size_t file = 0; file < files.count(); ++file) {
    const std::unique_ptr<RowReader> rows = files.Open(file, columns, files.notice);
    for (std::vector<std::string> fields; rows->Next(fields);) {
      const std::string& text = fields[0].empty() ? fields[1] : fields[0];
      const auto ids = tokenizer.Spell(text);
      const bool is_accepted =
          ids && automaton && AtPlace(rows->place(), [&] {
            return PassesMasks(*ids, grammar::Matcher(automaton, /*is_first_token=*/true), times);
          });
      result.json["accepted"].push_back(is_accepted);
      std::string verdict = is_accepted ? "accepted" : "rejected";
      if (!ids) {
        verdict += ": the model has no tokens for it";
      } else if (!is_accepted && automaton) {
        verdict = DescribeRejection(text, grammar::Matcher(automaton, /*is_first_token=*/true));
      }
      result.text += fmt::format("{}: {}\n", rows->place(), verdict);
    }
  }
  const double mean = times.total.count() / std::max<int64_t>(times.count, 1);
  result.json["mask_us"] = mean;
  result.text += fmt::format("A token's mask took {:.1f} µs on average.\n", mean);
  return result;
}

}  // namespace paddle_lite
