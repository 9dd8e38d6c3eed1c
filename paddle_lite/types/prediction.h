// What a prediction takes and gives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

struct PredictOptions {
  std::string input;                     // A comma-separated list of files.
  std::vector<std::string> layers = {};  // By default, the model's outputs.
  int batch_size = 0;                    // By default, the config's.
  int k = 3;  // How many of the top labels a classifier gives for each sample.
  // Columns of the input that are copied to a CSV or JSON output as they were written. In CSV, a
  // text that a spreadsheet would run as a formula gets an apostrophe in front.
  std::vector<std::string> keep = {};
};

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

}  // namespace paddle_lite
