#pragma once

#include <string>
#include <vector>

#include "paddle_lite/network/plan.h"

namespace paddle_lite {

struct RankedLabel {
  std::string name;
  float probability;
};

// The likeliest labels, the likeliest first.
struct Ranking {
  std::vector<int32_t> ids;
  std::vector<float> probabilities;
};

// One output of a prediction. If a loss compares it with a data layer that reads columns, it is
// given in that layer's terms: as names with probabilities, or in the target's own units.
struct OutputField {
  // What turns the output into probabilities.
  enum class Link : uint8_t { kNone, kSoftmax, kSigmoid };

  int index = kNoNode;
  const Node* node = nullptr;
  std::string name;                 // In files of text: the target's, if there is one.
  const Encoder* target = nullptr;  // Null if the values are given as they are.
  Link link = Link::kNone;
  int64_t label_count = 0;  // How many labels are given; 0 for numbers.

  void RestoreUnits(Column& column) const;
  // Reuses the memory of `ranking`.
  void Rank(std::span<const float> scores, Ranking& ranking) const;
  // Of the scores that start at `at`, the likeliest first.
  std::vector<RankedLabel> RankLabels(const Column& column, int64_t at) const;

  // Of a sample in JSON: a target of one number is not put in a list.
  Shape ShownShape() const;
  std::vector<std::string> ColumnNames() const;
};

// The named layers as they are; or, without any, the model's outputs with up to `k` labels each.
std::vector<OutputField> ChooseOutputs(const Graph& graph, const std::vector<std::string>& layers,
                                       int k);

Task TaskOf(const std::vector<OutputField>& fields);

// The positions of the `k` largest scores, the largest first and the earlier first in a tie.
std::vector<int32_t> TopPositions(std::span<const float> scores, int64_t k);
// The same, in memory that is reused.
void FindTopPositions(std::span<const float> scores, int64_t k, std::vector<int32_t>& top);

}  // namespace paddle_lite
