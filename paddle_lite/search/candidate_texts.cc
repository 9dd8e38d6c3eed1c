#include "paddle_lite/search/candidate_texts.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "paddle_lite/batching/input_batcher.h"
#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/inference/row_predictor.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

const Node* TextInput(const Graph& graph, int tower) {
  for (const Node* input : InputsOf(graph, tower)) {
    const DataLayerConfig& data = input->config->data();
    if (data.has_text() || data.has_tokens() || data.has_subwords()) return input;
  }
  return nullptr;
}

std::string FieldAsText(std::string_view field) {
  return fmt::format("{}", fmt::join(SplitField(field, kListMark), " "));
}

std::vector<std::string> TextsOfSamples(const Graph& graph, int tower, const Inputs& samples) {
  const Node* input = TextInput(graph, tower);
  if (input == nullptr) return {};
  const Plan plan(graph, {{tower}});
  std::vector<std::string> texts =
      InputBatcher(graph, plan, /*finite_only=*/false, nullptr).Texts(samples, 1, input);
  for (std::string& text : texts) text = FieldAsText(text);
  return texts;
}

bool NamesAreTexts(const SharedModel& model, int tower, const NamedVectors& candidates) {
  constexpr size_t kLongestId = 200;
  const std::vector<std::string>& names = candidates.names;
  if (names.empty()) return false;
  // An empty name belongs to a candidate that was added without one.
  const auto shortest = std::ranges::min_element(
      names, {}, [](const std::string& name) { return name.empty() ? SIZE_MAX : name.size(); });
  if (!candidates.set.ids.empty() || shortest->size() > kLongestId) return true;
  RowPredictor embedder(model, {{tower}}, {.threads = 1});
  try {
    embedder.PredictRows(std::array{embedder.Encode(JsonString(*shortest), std::nullopt)});
  } catch (const Error&) {
    return false;  // The tower reads more than one column, or no text.
  }
  const std::span<const float> again = embedder.outputs()[0].floats;
  if (std::ssize(again) != candidates.set.width) return false;
  const float* stored = &candidates.set.values[(shortest - names.begin()) * again.size()];
  const auto squared_difference = [](float a, float b) { return (a - b) * (a - b); };
  return std::inner_product(again.begin(), again.end(), stored, 0.0, std::plus(),
                            squared_difference) <=
         1e-4 * std::inner_product(again.begin(), again.end(), again.begin(), 0.0);
}

}  // namespace paddle_lite
