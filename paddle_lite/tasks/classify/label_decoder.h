#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/tasks/answers/output_decoder.h"

namespace paddle_lite {

// Gives the top k labels of each sample or step, with their probabilities. The first is the
// likeliest, or the one that a decision threshold chooses. Its JSON is declared as ClassifyRow.
class LabelDecoder : public OutputDecoder {
 public:
  // The function that turns the output into probabilities.
  enum class Link : uint8_t { kNone, kSoftmax, kSigmoid };

  LabelDecoder(const DecoderRequest& request, const Node& target, Link link);

  void Decode(RowPredictor& predictor, const Batch& inputs, DecodedValues& values,
              Output& output) override;
  int64_t JsonBytesOfStep() const override;
  std::vector<std::string> CsvColumns() const override;
  void AppendCsv(const Output& output, int64_t sample, int row, std::string& text) const override;

 protected:
  // For logits that a subclass computes itself. It has to keep the names.
  LabelDecoder(const Graph& graph, int output, std::string_view name, int k,
               std::span<const std::string> class_names);

  void AppendJsonStep(const Output& output, int64_t step, std::string& text) const override;
  std::span<const std::string> class_names() const { return class_names_; }

 private:
  void Rank(std::span<const float> scores, std::vector<Label>& labels);

  Link link_;
  int64_t k_;
  int64_t labels_of_step_;  // A step has a ranking for each row of its last axis.
  std::optional<double> threshold_;
  std::span<const std::string> class_names_;  // Empty if k is 0.
  std::vector<int32_t> top_;
};

}  // namespace paddle_lite
