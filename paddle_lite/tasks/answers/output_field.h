#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/network/plan.h"
#include "paddle_lite/tasks/forecast/forecast_decoder.h"

namespace paddle_lite {

struct RankedLabel {
  std::string name;
  float probability;
};

// The top k labels. The first is the likeliest, or the one that a decision threshold chooses.
struct Ranking {
  std::vector<int32_t> ids;
  std::vector<float> probabilities;
};

// One output of a prediction, and how to decode it. If a loss compares the output with a `label` or
// `numbers` layer (its target), it is given in the target's terms: as class names with
// probabilities, or in the target's own units.
struct OutputField {
  // The function that turns the output's logits into probabilities.
  enum class Link : uint8_t { kNone, kSoftmax, kSigmoid };

  int index = kNoNode;
  const Node* node = nullptr;
  std::string name;                 // Its name in CSV and JSON: the target's, if it has one.
  const Encoder* target = nullptr;  // Null if the raw values are wanted.
  Link link = Link::kNone;
  int64_t label_count = 0;  // The k of top-k labels; 0 for numbers.
  // For quantiles: the output has all of the target's values for each of these levels in turn.
  std::span<const float> levels = {};
  std::string prefix = {};               // It goes before each of its names in CSV and JSON.
  std::optional<double> threshold = {};  // See DecisionThresholdOf.
  std::optional<ForecastDecoder> forecast = {};

  // The number of values that the target has, or else that the output has.
  int64_t target_width() const {
    return node->type().width() / std::max<int64_t>(std::ssize(levels), 1);
  }
  // The number of steps that it forecasts, or 0 if it is no forecast.
  int horizon() const { return target == nullptr ? 0 : target->columns()[0].series.future; }

  // Undoes a regression target's standardisation, or applies a binary target's sigmoid.
  void RestoreUnits(const Batch& inputs, Column& column) const;
  // Finds the top labels of one row of scores. It reuses the memory of `ranking`.
  void Rank(std::span<const float> scores, Ranking& ranking) const;
  // The top labels, with their names, of the row of scores that starts at element `at`.
  std::vector<RankedLabel> RankLabels(const Column& column, int64_t at) const;

  // The shape of a sample in JSON. A single regression target is a number, and not a list of one.
  Shape ShownShape() const;
  // A forecast has a row for each step, so its columns are those of one step.
  std::vector<std::string> ColumnNames() const;
};

// The raw values of the named layers or, if none is named, the model's outputs with up to `k`
// labels each.
std::vector<OutputField> ChooseOutputs(const Graph& graph, const std::vector<std::string>& layers,
                                       int k);

Goal GoalOf(const std::vector<OutputField>& fields);

}  // namespace paddle_lite
