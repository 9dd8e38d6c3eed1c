// Inference on data in memory.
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
#include "paddle_lite/api/pimpl_pointer.h"

namespace paddle_lite {

struct Label {
  std::string_view name;  // It ends in a zero byte, and lives as long as the model.
  int32_t id = 0;
  float probability = 0;
};

// One layer's output for a batch. It points into its predictor's memory, and is valid until the
// next prediction.
struct Output {
  std::string_view layer;
  int64_t samples = 0;
  std::span<const int64_t> shape;  // The shape of one sample, or of one time step of a sequence.
  // One of these two holds the values, in row-major order. A regression's output is converted back
  // to the units of its `numbers` target.
  std::span<const float> floats;
  std::span<const int32_t> ids;
  // Set only for sequences: sample i has the time steps from offsets[i] up to offsets[i + 1].
  std::span<const int32_t> offsets;
  // Set only for a classifier with named classes: the top k labels of each sample or time step, the
  // most likely first.
  std::span<const Label> labels;
  // Set only for a `numbers` target: the same values as `floats`, without rounding to float32. A
  // target such as a time in seconds since 1970 needs these.
  std::span<const double> doubles;

  // The values of one sample.
  std::span<const float> FloatsOf(int64_t sample) const;
  std::span<const double> DoublesOf(int64_t sample) const;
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
  // The layers whose raw values are wanted. By default, the model's outputs, with their labels and
  // units.
  std::vector<std::string> layers = {};
  int k = 3;                          // How many of the top labels each sample gets.
  int threads = 1;                    // Includes the calling thread. 0 means all usable cores.
  std::optional<uint64_t> seed = {};  // The seed for sampling. By default, the model's.
};

// Runs inference. Only one thread may use it at a time, but any number of predictors can share a
// model's weights, which they keep alive. A prediction allocates nothing unless its batch is the
// largest so far.
class Predictor {
 public:
  explicit Predictor(const Model& model, const PredictorOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  // Runs all the samples as one batch, and returns the first output. The predictor stays usable
  // after an error.
  const Output& Predict(const Inputs& inputs);

  // The outputs of the last prediction.
  std::span<const Output> outputs() const;
  const Output& output(std::string_view layer) const;
  // An entry for each data layer that met unseen values in the last prediction. The first time that
  // a layer does so, the model's RunOptions::on_notice is told too.
  std::span<const UnseenValues> unseen() const;

 private:
  class Runner;
  PimplPointer<std::unique_ptr<Runner>> runner_;
};

}  // namespace paddle_lite
