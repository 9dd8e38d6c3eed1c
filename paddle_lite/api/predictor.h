// Inference on data in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

struct Label {
  std::string_view name;  // It ends in a zero byte, and lives as long as the model.
  int32_t id = 0;
  float probability = 0;
};

// A word that a tagger has tagged, or a span of words, such as a name.
struct Entity {
  std::string_view text;
  std::string_view label;  // A word's tag, or a span's type: "B-PER" or "PER".
  // Its bytes in the input. Words that were given as a list count as joined by spaces.
  size_t begin = 0;
  size_t end = 0;
  float probability = 0;  // The mean of its words'.
};

// One layer's output for a batch. It owns its values, which never change, and its copies share
// them. So its spans are valid as long as it or a copy lives, and at least until the next
// prediction.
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
  // most likely first, or the one that the model's decision threshold chooses.
  std::span<const Label> labels;
  // Set only for a `numbers` target: the same values as `floats`, without rounding to float32. A
  // target such as a time in seconds since 1970 needs these.
  std::span<const double> doubles;
  // These two are known before any prediction, as are `layer` and `shape`.
  std::string_view name;  // Its name in predictions: that of its target, or else the layer's.
  bool is_sequence = false;
  // Set only for quantiles, also before any prediction. A sample has all of its target's values for
  // the first level, then all for the second, and so on.
  std::span<const float> levels = {};
  // Set only for a tagger, whose time steps are words with one label each. `is_tagged` is known
  // before any prediction.
  bool is_tagged = false;
  std::span<const Entity> words = {};
  std::span<const std::vector<Entity>> entities = {};  // For each sample.
  // The samples whose text was cut to the model's max_length, in ascending order.
  std::span<const int64_t> truncated = {};
  std::shared_ptr<const void> owner = {};  // Keeps what the views above point to.

  // The values of one sample.
  std::span<const float> FloatsOf(int64_t sample) const;
  std::span<const double> DoublesOf(int64_t sample) const;
  std::span<const int32_t> IdsOf(int64_t sample) const;
  std::span<const Label> LabelsOf(int64_t sample) const;
  bool IsTruncated(int64_t sample) const;
};

// The categories or tokens that one data layer was given and that training did not see. The model
// reads them all as the same unknown value, so its answer says nothing about them.
struct UnseenValues {
  std::string_view layer;  // Followed by a zero byte, as is `first_value`.
  int64_t count = 0;
  int64_t first_sample = 0;      // The first sample that has one.
  std::string_view first_value;  // That sample's input, cut off after 60 bytes.
};

// A column that a predictor reads. One that the config chooses by position is named by that number.
struct InputColumn {
  std::string name;
  bool is_image = false;
  bool is_optional = false;
  bool is_sequence = false;  // As text is.
};

// One sample after preprocessing, for the predictor that encoded it. Copies are cheap.
struct EncodedRow {
  struct Data;

  int64_t tokens = 0;  // The length of its longest sequence, with all windows; 0 if it has none.
  int64_t values = 0;  // How many numbers its inputs and its outputs have, which bounds its memory.
  bool is_truncated = false;  // Whether a text was cut to the model's max_length.
  bool has_unseen = false;    // Whether it has a category or a token that training did not see.
  std::shared_ptr<const Data> data = {};
  // These two let a server plan its memory.
  int64_t json_bytes = 0;        // About the most that Predictor::JsonOf gives for it.
  int64_t activation_bytes = 0;  // What running it takes, if it is longer than a usual batch.
  int64_t unread_tokens = 0;     // Those of a long text that Predictor::ReadAhead can still read.
};

struct PredictorOptions {
  // The layers whose raw values are wanted. By default, the model's outputs, with their labels and
  // units.
  std::vector<std::string> layers = {};
  int k = 3;                          // How many of the top labels each sample gets.
  int threads = 1;                    // Includes the calling thread. 0 means all usable cores.
  std::optional<uint64_t> seed = {};  // The seed for sampling. By default, the model's.
  // Gives zeros for a user that training did not see, for which a Searcher finds the popular items.
  bool zeroes_unknown_users = false;
  std::optional<bool> truncate = {};  // As in RunOptions, whose value is the default.
};

// Runs inference. Only one thread may use it at a time, but any number of predictors can share a
// model's weights, which they keep alive. A prediction allocates nothing unless its batch is the
// largest so far, it reads lists or windows or tags words, or the caller still has an output of the
// last one.
class Predictor {
 public:
  explicit Predictor(const Model& model, const PredictorOptions& options = {});
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  // Runs all the samples as one batch, and returns the first output. The predictor stays usable
  // after an error.
  Output Predict(const Inputs& inputs);
  // The same, but it writes the first output's floats to the start of `buffer`, and returns that
  // part. It throws if they do not fit.
  std::span<float> PredictInto(const Inputs& inputs, std::span<float> buffer);

  // These two are Predict in two halves, for a server: it checks each request's rows alone, and
  // then runs those of many requests together.
  //
  // `json` is an object, as on a line of JSON Lines. It may be a bare value if the model needs one
  // column, or a list of a pair of texts or of the columns that are chosen by position. An image is
  // given in base64, and no file is ever opened. `truncate` overrides the predictor's option.
  EncodedRow Encode(std::string_view json, std::optional<bool> truncate = {}) const;
  // Embeds about `tokens` of the row's unread tokens, which PredictRows then need not. So one long
  // text does not have to hold up a server's other requests.
  void ReadAhead(EncodedRow& row, int64_t tokens);
  Output PredictRows(std::span<const EncodedRow> rows);
  const std::vector<InputColumn>& columns() const;
  // Whether it cuts long texts for an output other than an embedding, as a classifier does.
  bool cuts_texts() const;

  // One sample of the last prediction, as a line of Model::Predict's JSON Lines without its end.
  std::string JsonOf(int64_t sample) const;
  // The outputs of the last prediction.
  const std::vector<Output>& outputs() const;
  Output output(std::string_view layer) const;
  // An entry for each data layer that met unseen values in the last prediction. The first time that
  // a layer does so, the model's RunOptions::on_notice is told too.
  std::span<const UnseenValues> unseen() const;

 private:
  class Runner;
  PimplPointer<std::unique_ptr<Runner>> runner_;
};

}  // namespace paddle_lite
