// The `label` block: a class id, or with `multiple` a multi-hot row of floats.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/check.h"
#include "base/suggestion.h"
#include "paddle_lite/data/encoders/field_parser.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/data/encoders/vocabulary.h"
#include "paddle_lite/data/encoders/vocabulary_encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Ignores letter case, Unicode form, invisible characters, runs of spaces, and how a number is
// written. A published model, or one with exact NameRules, may have classes that differ only in
// those, so a test label such as "spam" means the class "Spam" only if no other has its hash.
uint64_t HashOfAnySpelling(std::string_view word) {
  constexpr size_t kExactDoubleDigits = 15;  // Longer ids could round to the same double.
  std::string form = LooseForm(word);
  if (const auto number = ParseExactly<double>(form); number && form.size() <= kExactDoubleDigits)
    return HashWord(fmt::format("{}", *number + 0.0));  // Adding 0 turns -0 into 0.
  const auto is_second_space = [](char first, char second) {
    return first == ' ' && second == ' ';
  };
  form.erase(std::ranges::unique(form, is_second_space).begin(), form.end());
  return HashWord(form);
}

constexpr std::string_view kLikelyTagSeparators = ",;|";

class LabelEncoder : public VocabularyEncoder {
 public:
  explicit LabelEncoder(const LayerConfig& layer) : config_(layer.data().label()) {
    ChooseColumn(layer, "data.label", config_, /*is_label=*/true);
    CompareByKey();
    RequireOption(config_.separator().size() == 1, "data.label.separator",
                  "expected one ASCII character as the separator");
    RequireOption(config_.multiple() || !config_.has_separator(), "data.label.separator",
                  "a separator needs `multiple: true`");
  }

  void Learn(const Fields& fields, bool /*held_out*/) override {
    for (const std::string& label : LabelsOf(fields)) vocabulary().Count(label, INT32_MAX);
    if (config_.multiple() && rules_ != WordRules::kVersion1) CheckSeparator(fields.values[0]);
  }

  void FinishLearning() override {
    names().KeepCommonest(1, INT32_MAX, columns()[0]);
    Require(vocabulary().size() > 0, "{} has no label in any row", columns()[0].Describe());
  }

  std::vector<std::string> Warnings() const override {
    if (separator_warning_.empty()) return {};
    return {separator_warning_};
  }

  void Save(const std::string& prefix, NamedTensors& tensors) const override {
    VocabularyEncoder::Save(prefix, tensors);
    if (config_.multiple()) SaveWordRules(prefix, rules_, tensors);
  }

  void Load(const std::string& prefix, const Safetensors& file) override {
    VocabularyEncoder::Load(prefix, file);
    if (config_.multiple()) rules_ = LoadWordRules(prefix, file);
  }

  void Describe(DataLayerConfig& data) const override {
    const int32_t count = vocabulary().size() > 0 ? vocabulary().size() : kPlaceholderSize;
    config_.multiple() ? data.add_shape(count) : data.set_vocab_size(count);
  }

  void Encode(const Fields& fields, EncodingTally& tally,
              std::vector<int32_t>& words) const override {
    for (const std::string& label : LabelsOf(fields)) {
      if (const int32_t id = IdOf(label, tally); id != Vocabulary::kUnknown) {
        words.push_back(id);
      } else if (config_.multiple()) {
        tally.unknown_labels.Add(label);
      } else if (const auto allowed = tally.unknown_classes.find(this);
                 allowed != tally.unknown_classes.end()) {
        allowed->second.Add(label);
        words.push_back(kUnknownClass);
      } else {
        FailOnUnknown(label);
      }
    }
  }

  void Unpack(std::span<const int32_t> words, Column& column) const override {
    if (!config_.multiple()) return Encoder::Unpack(words, column);
    const size_t row = column.floats.size();
    column.floats.resize(row + vocabulary().size(), 0);
    for (const int32_t id : words) column.floats[row + id] = 1;
  }

  std::string NameOf(int32_t id) const override { return std::string(vocabulary()[id]); }
  EncoderTraits traits() const override { return {.grows = true, .has_names = true}; }

 private:
  std::vector<std::string> LabelsOf(const Fields& fields) const {
    if (config_.multiple()) {
      const char separator = config_.separator()[0];
      return rules_ == WordRules::kVersion1 ? SplitField(fields.values[0], separator)
                                            : ReadList(fields.values[0], separator);
    }
    const std::string_view label =
        OneValue(fields, "set `multiple: true` on the label, and use sigmoid_cross_entropy");
    if (label.empty()) {
      Fail("{}: expected a label, got an empty field{}", columns()[0].Describe(),
           AdviceOnMissingTarget(columns()[0], fields));
    }
    return {std::string(label)};
  }

  // Split at spaces, "a, b" would give the label "a,". But "a,b" might really be one label.
  void CheckSeparator(const std::string& field) {
    if (field.starts_with(kListMark) || ParseListLiteral(field)) return;
    const std::string& separator = config_.separator();
    if (field.starts_with('[') && field.ends_with(']') && separator_warning_.empty()) {
      separator_warning_ = fmt::format(
          "{}: the brackets in \"{:.60}\" are read as part of its labels; a list needs quotes "
          "around each item",
          columns()[0].Describe(), field);
    }
    const size_t at = field.find_first_of(kLikelyTagSeparators);
    if (config_.has_separator() || at == std::string::npos) return;
    const std::string problem = fmt::format(
        "{0}: labels are split at spaces, but \"{1:.60}\" has a \"{2}\". In the label block, set "
        "`separator: \"{2}\"`, or `separator: \"{3}\"` if it is part of a label",
        columns()[0].Describe(), field, field[at], separator);
    Require(at + 1 < field.size() && field[at + 1] != ' ', "{}", problem);
    if (separator_warning_.empty()) separator_warning_ = problem;
  }

  // Even under exact rules, a test file may have "1.0" where the training file had "1".
  int32_t IdOf(const std::string& label, EncodingTally& tally) const {
    if (const int32_t id = names().Find(label);
        id != Vocabulary::kUnknown || name_rules() != NameRules::kExact)
      return id;
    std::call_once(has_spellings_, [this] {
      for (int32_t id = 0; id < vocabulary().size(); ++id)
        spellings_.emplace(HashOfAnySpelling(vocabulary()[id]), id);
    });
    const auto [first, end] = spellings_.equal_range(HashOfAnySpelling(label));
    if (first == end || std::next(first) != end) return Vocabulary::kUnknown;
    const int32_t id = first->second;
    tally.respelled_labels.Add(fmt::format("\"{:.60}\" as \"{:.60}\"", label, vocabulary()[id]));
    return id;
  }

  [[noreturn]] void FailOnUnknown(const std::string& label) const {
    std::vector<std::string> known(vocabulary().size());
    for (int32_t id = 0; id < vocabulary().size(); ++id) known[id] = vocabulary()[id];
    Fail("{}: the label \"{:.60}\" is not one of the model's classes{}", columns()[0].Describe(),
         label, Suggest(label, known));
  }

  LabelConfig config_;
  WordRules rules_ = kLatestWordRules;
  std::string separator_warning_;
  // Built when an unknown label first comes, which may be on any thread.
  mutable std::once_flag has_spellings_;
  mutable std::multimap<uint64_t, int32_t> spellings_;
};

}  // namespace

std::unique_ptr<Encoder> MakeLabelEncoder(const LayerConfig& layer) {
  return std::make_unique<LabelEncoder>(layer);
}

}  // namespace paddle_lite
