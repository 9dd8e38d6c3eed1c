#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// One row's fields for one encoder, in the order of its columns.
struct Fields {
  std::span<const std::string> values;
  bool decimal_comma = false;
  const std::filesystem::path* folder = nullptr;  // Where a path starts. Null if not from a file.
  bool is_image_file = false;  // Whether the row is one, and not a line of a table.
};

class Encoder;

// What encoders have had to put up with in one pass over some files.
struct EncodingTally {
  struct Unseen {
    int64_t count = 0;
    std::string first;
  };

  std::map<const Encoder*, Unseen> unseen_values;
  Unseen unseen_tokens;
  std::map<int32_t, int64_t> truncated_texts;  // How many were cut to each max_length.
  int64_t missing_numbers = 0;
  int64_t unknown_labels = 0;
};

// Turns columns of a file into one data layer's values. It first learns from the training rows, or
// loads what it learned from a model, and then never changes. Its errors name the column.
class Encoder {
 public:
  virtual ~Encoder() = default;

  const std::vector<ColumnRef>& columns() const { return columns_; }

  virtual bool learns() const { return true; }
  // Whether it can learn more after Load, while the ids that it has keep their meaning.
  virtual bool grows() const { return false; }
  // Makes the two give the same ids to the same strings. Returns false if they already did, and
  // throws if they cannot.
  virtual bool JoinVocabulary(Encoder& other);
  // A row that is held out for validation teaches only what every row must have: its class.
  virtual void Learn(const Fields& /*fields*/, bool /*held_out*/) {}
  virtual void FinishLearning() {}
  // As tensors whose names begin with `prefix`. They view this encoder.
  virtual void Save(const std::string& /*prefix*/, NamedTensors& /*tensors*/) const {}
  virtual void Load(const std::string& /*prefix*/, const Safetensors& /*file*/) {}

  // Fills in shape, vocab_size and sequence. Before learning, a vocabulary has a stand-in size.
  virtual void Describe(DataLayerConfig& data) const = 0;

  // Appends the row's ids, or the bits of its floats.
  virtual void Encode(const Fields& fields, EncodingTally& tally,
                      std::vector<int32_t>& words) const = 0;
  // Appends what Encode gave to a batch.
  virtual void Unpack(std::span<const int32_t> words, Column& column) const {
    column.ids.insert(column.ids.end(), words.begin(), words.end());
  }

  // What an id, or a position in a row of several labels, stands for. By default, its number.
  virtual std::string NameOf(int32_t id) const { return std::to_string(id); }
  // Whether the id stands for one thing, and is not the slot for unseen ones or part of a word.
  virtual bool IsItem(int32_t /*id*/) const { return true; }
  // Whether NameOf gives the names of classes.
  virtual bool has_names() const { return false; }
  // From the network's units back to those of the file.
  virtual double Restore(double value, int64_t /*index*/) const { return value; }

 protected:
  ColumnRef& first_column() { return columns_.at(0); }
  void AddColumn(const ColumnRef& column) { columns_.push_back(column); }
  // By names, by positions, or else by the layer's own name. `block` is for errors.
  void ChooseColumns(const LayerConfig& layer, const std::string& block,
                     const std::vector<std::string>& names, const std::vector<int32_t>& positions,
                     bool is_label = false);

  template <typename Block>
  void ChooseColumn(const LayerConfig& layer, const std::string& block, const Block& config,
                    bool is_label = false) {
    ChooseColumns(layer, block,
                  config.has_column() ? std::vector{config.column()} : std::vector<std::string>(),
                  config.has_position() ? std::vector{config.position()} : std::vector<int32_t>(),
                  is_label);
  }

 private:
  std::vector<ColumnRef> columns_;
};

// By the names of their data layers.
using Encoders = std::map<std::string, std::shared_ptr<Encoder>>;

class ConfigFile;

// One for each data layer, none of which has learned anything yet.
Encoders MakeEncoders(const ConfigFile& config);

// Whether the layer makes its values from columns of a file, as a `text` block does.
bool ReadsColumns(const LayerConfig& layer);

// The items of a list that the format marked, or else the parts between separators.
std::vector<std::string> SplitField(std::string_view field, char separator);

// Throws if the file lacks it.
const Tensor& LearnedTensor(const Safetensors& file, const std::string& name);

std::unique_ptr<Encoder> MakeTextEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeCategoryEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeLabelEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeImageEncoder(const LayerConfig& layer);
// A target may not be missing. A probability is a target from 0 to 1, and is not standardised.
enum class NumberRole : uint8_t { kInput, kTarget, kProbability };
std::unique_ptr<Encoder> MakeNumbersEncoder(const LayerConfig& layer, NumberRole role);
// For a layer with no such block: its floats or ids, as they are, from the column of its name.
std::unique_ptr<Encoder> MakePlainEncoder(const LayerConfig& layer);

}  // namespace paddle_lite
