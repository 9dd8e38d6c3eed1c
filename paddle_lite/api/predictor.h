// Predicting from data in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/inputs.h"
#include "paddle_lite/api/model.h"
#include "paddle_lite/api/handle.h"

namespace paddle_lite {

struct Label {
  std::string_view name;  // It is followed by a zero byte, and lasts as long as the model.
  int32_t id = 0;
  float probability = 0;
};

// What one layer gave. It views its predictor's memory, and is valid until that predicts again.
struct Output {
  std::string_view layer;
  int64_t samples = 0;
  std::span<const int64_t> shape;  // Of one sample, or of one step of a sequence.
  // One of these two has the values, sample after sample. An output that a loss compares with a
  // `numbers` layer is in that layer's own units.
  std::span<const float> floats;
  std::span<const int32_t> ids;
  // Only of a sequence: sample i is the steps offsets[i] to offsets[i + 1].
  std::span<const int32_t> offsets;
  // Only where a loss compares the output with named classes: as many for each sample or step, the
  // likeliest first.
  std::span<const Label> labels;

  // The part of each that belongs to one sample.
  std::span<const float> FloatsOf(int64_t sample) const;
  std::span<const int32_t> IdsOf(int64_t sample) const;
  std::span<const Label> LabelsOf(int64_t sample) const;
};

// The categories or tokens that one data layer was given and that training did not see. The model
// reads them all as the same unknown value, so its answer says nothing about them.
struct UnseenValues {
  std::string_view layer;  // Followed by a zero byte, as is `first_value`.
  int64_t count = 0;
  int64_t first_sample = 0;      // The first sample that has one.
  std::string_view first_value;  // That sample's input, cut off after 60 bytes.
};

struct PredictorOptions {
  // The layers to give, as they are. By default the model's outputs, with their labels and units.
  std::vector<std::string> layers = {};
  int k = 3;                          // How many labels are given for each sample.
  int threads = 1;                    // The caller is one of them. 0 means all usable cores.
  std::optional<uint64_t> seed = {};  // Of sampling. By default, the model's.
};

// Runs a model for one thread at a time. It shares the model's weights, and keeps them alive. Once
// it has met a batch as large, a prediction allocates nothing.
class Predictor {
 public:
  explicit Predictor(const Model& model, const PredictorOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  // Runs all the samples as one batch, and returns the first output. After an error, the predictor
  // is as good as before.
  const Output& Predict(const Inputs& inputs);

  // Of the last prediction.
  std::span<const Output> outputs() const;
  const Output& output(std::string_view layer) const;
  // An entry for each data layer that met unseen values in the last prediction. The first time that
  // a layer does so, the model's RunOptions::on_notice is told too.
  std::span<const UnseenValues> unseen() const;

 private:
  class Runner;
  Handle<std::unique_ptr<Runner>> runner_;
};

}  // namespace paddle_lite
