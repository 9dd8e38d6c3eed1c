#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "paddle_lite/inference/row_predictor.h"

namespace paddle_lite {

// What a cross-encoder says of a query and one text.
struct RankedText {
  float Probability() const { return 1 / (1 + std::exp(-logit)); }

  size_t index = 0;  // Its place among the texts.
  float logit = 0;
  bool is_truncated = false;  // Whether the pair was cut to the model's max_length.
};

// Puts the best first, and any NaN last. Equal ones keep their order.
void SortByLogit(std::vector<RankedText>& texts);

// Runs a cross-encoder. Only one thread may use it at a time.
class Reranker : public RowPredictor {
 public:
  // Throws unless the model reads two texts and gives one score. The error calls it `name`.
  Reranker(const SharedModel& cross_encoder, std::string_view name);

  // Scores the query with each text, and gives the best first.
  std::vector<RankedText> Rank(std::string_view query, std::span<const std::string_view> texts);
  // A sample of the last batch, as the text with that index.
  RankedText ResultOf(int64_t sample, size_t index) const;
};

}  // namespace paddle_lite
