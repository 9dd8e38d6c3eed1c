#pragma once

#include <bit>
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/name_key.h"
#include "paddle_lite/data/rows/row_reader.h"
#include "paddle_lite/data/sentence.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// Where a window's present row is. All is NaN for a window that was not cut from files.
struct WindowOrigin {
  double series = NAN;    // Its index in these files.
  double position = NAN;  // In steps from the start of the series.
  double time = NAN;
};

// One column's part of a window that was cut from files.
struct WindowSteps {
  std::vector<double> values;  // NaN before the series' first value, and for a future to come.
  bool has_negative = false;   // Anywhere in the series.
};

// One row's fields for one encoder, in the order of its columns.
struct Fields {
  std::span<const std::string> values;
  bool decimal_comma = false;  // For a field that lists several numbers.
  // The folder that relative paths start from. Null if the row comes from a host and not a file.
  const std::filesystem::path* folder = nullptr;
  bool is_image_file = false;  // Whether the row stands for an image file, not a line of a table.
  // True for the rows of files and a host's inputs. A request's rows never choose what is opened.
  bool may_name_files = false;
  // These are set if the row is a window that was cut from files. `steps` then has an entry for
  // each column, which stands in for the text of a `window` column.
  const SeriesStep* series_step = nullptr;
  std::string_view series_key = {};
  std::span<const WindowSteps> steps = {};
  WindowOrigin origin = {};
};

// The class id of a test sample whose label training did not see. It is never fed to a network.
inline constexpr int32_t kUnknownClass = -1;
// The special ids of a `tokens` layer. The mark is both the start token and the end token.
inline constexpr int32_t kUnseenToken = 0;
inline constexpr int32_t kMarkToken = 1;

class Encoder;
class NameVocabulary;
class SubwordEncoder;
class TagsEncoder;
class Vocabulary;
class WindowEncoder;

// Counts the values that encoders replaced or dropped in one pass over some data, for warnings.
struct EncodingTally {
  std::map<const Encoder*, NotedValues> unseen_values;  // Of `category` layers.
  NotedValues unseen_tokens;
  std::map<int32_t, int64_t> truncated_texts;  // How many were cut to each max_length.
  int64_t lost_answers = 0;                    // The chats of which no answer fits.
  // These encoders keep all of a long text for its windows, and do not count it as cut.
  std::span<const Encoder* const> windowed;
  std::optional<LongText> long_text;  // Encode sets it for a text past max_length.
  int64_t missing_numbers = 0;
  NotedValues unknown_labels;  // Of multi-label layers.
  NotedValues unknown_tags;
  NotedValues unknown_items;   // The targets of a history.
  int64_t repeated_items = 0;  // Those that the history already has.
  NotedValues respelled_labels;
  // A single-label encoder gives kUnknownClass if it has an entry here, and otherwise throws.
  std::map<const Encoder*, NotedValues> unknown_classes;
};

// What an encoder offers if a `tags` layer can tag the words of its first column.
class WordReader {
 public:
  virtual ~WordReader() = default;

  virtual Sentence ReadWords(std::string_view field) const { return Sentence::Of(field); }
  // By default, each word is one step.
  virtual WordAlignment AlignWords(const Sentence& sentence) const;
};

// What an encoder offers if a language model can continue its texts.
class PromptEncoder {
 public:
  virtual ~PromptEncoder() = default;

  // The ids that generation starts from. There is at least one, and none is cut. Tokens that
  // training did not see are added to `unseen`.
  virtual std::vector<int32_t> EncodePrompt(std::string_view prompt,
                                            std::vector<std::string>& unseen) const = 0;
  // The token that ends a text, if there is one.
  virtual std::optional<int32_t> FindEndId() const = 0;
  // Appends a token's text, with a space before it if it needs one.
  virtual void AppendText(int32_t id, std::string& text) const = 0;
};

// What other code may ask of an encoder, as LayerTraits is for a layer. The pointers are null for
// what it does not offer, and are valid as long as the encoder is.
struct EncoderTraits {
  // Whether fine-tuning can add to its vocabulary after Load. Existing ids keep their meaning.
  bool grows = false;
  bool has_names = false;          // Whether NameOf gives the names of classes.
  bool gives_ignored_ids = false;  // Whether some of its ids are kIgnoredId.
  int32_t max_length = 0;          // If above 0, Encode gives a LongText for a text of more tokens.
  bool has_windows = false;        // Whether such a text can have further windows.
  const WordReader* words = nullptr;
  const PromptEncoder* prompts = nullptr;
  const Vocabulary* own_tokens = nullptr;     // A vocabulary that only `shifted` layers may share.
  const NameVocabulary* log_items = nullptr;  // The items of the log that it learns histories from.
  const SubwordEncoder* subwords = nullptr;   // For its tokenizer.
  const TagsEncoder* tags = nullptr;          // For its tag scheme.
  const WindowEncoder* series = nullptr;      // For its scales and its calibration.
};

// Preprocesses columns of a file into one data layer's values. It is first fitted to the training
// rows (Learn) or loaded from a model, and then never changes. Its errors name the column.
class Encoder {
 public:
  virtual ~Encoder() = default;

  const std::vector<ColumnRef>& columns() const { return columns_; }
  // For those who learn or load how the columns are written.
  std::span<ColumnRef> mutable_columns() { return columns_; }

  virtual EncoderTraits traits() const { return {}; }
  // The encoder for a layer whose `shifted` names this one, or null if there can be none.
  virtual std::unique_ptr<Encoder> Shifted() const { return nullptr; }

  // Whether it has to be fitted to the training data.
  virtual bool learns() const { return true; }
  // Makes the two give the same ids to the same strings. Returns false if they already did, and
  // throws if they cannot.
  virtual bool JoinVocabulary(Encoder& other);
  // For JoinVocabulary: where it keeps a vocabulary that any other such encoder may share.
  virtual std::shared_ptr<NameVocabulary>* open_vocabulary() { return nullptr; }
  // How it compares the names in its column.
  virtual NameRules name_rules() const { return NameRules::kExact; }
  // Says that those names are ids of users or items, which may differ by case alone.
  virtual void ExpectIds() {}
  // Applies the option keep_case, if the user has set it. It comes before Learn.
  virtual void SetKeepCase(bool /*keep_case*/) {}
  // From a row that is held out for validation, only the names of classes are learned.
  virtual void Learn(const Fields& /*fields*/, bool /*held_out*/) {}
  virtual void FinishLearning() {}
  // What the user should know about the training data, after FinishLearning.
  virtual std::vector<std::string> Warnings() const { return {}; }
  // Appends tensors whose names begin with `prefix`. They view this encoder's memory.
  virtual void Save(const std::string& /*prefix*/, NamedTensors& /*tensors*/) const {}
  virtual void Load(const std::string& /*prefix*/, const Safetensors& /*file*/) {}

  // Fills in shape, vocab_size and sequence. Before learning, a vocabulary has a placeholder size.
  virtual void Describe(DataLayerConfig& data) const = 0;

  // Appends the row in a compact form of 32-bit words: its ids, or the bits of its floats.
  virtual void Encode(const Fields& fields, EncodingTally& tally,
                      std::vector<int32_t>& words) const = 0;
  // The same for a blank row of a file to predict for, which needs an answer as the others do.
  virtual void EncodeBlank(const Fields& fields, std::vector<int32_t>& words) const {
    EncodingTally unreported;
    Encode(fields, unreported, words);
  }
  // Appends one row that Encode gave to a batch's column.
  virtual void Unpack(std::span<const int32_t> words, Column& column) const {
    column.ids.insert(column.ids.end(), words.begin(), words.end());
  }

  // The word or class that an id, or a position in a multi-hot row, stands for.
  virtual std::string NameOf(int32_t id) const { return std::to_string(id); }
  // Whether the id stands for a real word or name, and not for unseen values or for an n-gram.
  virtual bool IsItem(int32_t /*id*/) const { return true; }
  bool has_names() const { return traits().has_names; }
  // Undoes standardization of the value in column `index`.
  virtual double Restore(double value, int64_t /*index*/) const { return value; }
  // Whether restored values need doubles, as does a time in seconds since 1970: float32 would round
  // away much of the difference between them.
  virtual bool RestoresToDoubles() const { return false; }

  // For an input of a two-tower model's item tower: its values for each distinct item of training.
  const StoredItems& items() const { return items_; }
  StoredItems& items() { return items_; }
  void SaveWithItems(const std::string& prefix, NamedTensors& tensors) const {
    Save(prefix, tensors);
    items_.Save(prefix, tensors);
    SaveNotations(prefix, columns_, tensors);
  }

 protected:
  static void UnpackFloats(std::span<const int32_t> words, Column& column) {
    for (const int32_t bits : words) column.floats.push_back(std::bit_cast<float>(bits));
  }

  ColumnRef& first_column() { return columns_.at(0); }
  void AddColumn(const ColumnRef& column) { columns_.push_back(column); }
  // Chooses columns by name, by position, or else by the layer's name. `block` is the config
  // block's path, for errors.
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
  StoredItems items_;
};

// Keyed by the data layer's name.
using Encoders = std::map<std::string, std::shared_ptr<Encoder>>;

// Reads columns for some other purpose than a data layer, such as copying them to the output.
class PlainColumns : public Encoder {
 public:
  explicit PlainColumns(const std::vector<ColumnRef>& columns) {
    for (const ColumnRef& column : columns) AddColumn(column);
  }

  bool learns() const override { return false; }
  void Describe(DataLayerConfig& /*data*/) const override {}
  void Encode(const Fields& /*fields*/, EncodingTally& /*tally*/,
              std::vector<int32_t>& /*words*/) const override {}
};

class ConfigFile;

// One for each data layer, none of which has learned anything yet.
Encoders MakeEncoders(const ConfigFile& config);

// Whether the layer makes its values from columns of a file, as a `text` block does.
bool ReadsColumns(const LayerConfig& layer);

std::unique_ptr<Encoder> MakeTextEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeTokenEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeHistoryEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeCategoryEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeLabelEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeWordsEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeImageEncoder(const LayerConfig& layer);
std::unique_ptr<Encoder> MakeBinnedEncoder(const LayerConfig& layer);
// Only an input may be missing. A probability is a target from 0 to 1, and a weight is at least 0.
// Neither of those is standardised.
enum class NumberRole : uint8_t { kInput, kTarget, kWeight, kProbability };
std::unique_ptr<Encoder> MakeNumbersEncoder(const LayerConfig& layer, NumberRole role);
// For a layer without a preprocessing block: reads floats or ids from the column of its name.
std::unique_ptr<Encoder> MakePlainEncoder(const LayerConfig& layer);

}  // namespace paddle_lite
