#include "paddle_lite/data/encoders/vocabulary_encoder.h"

#include <algorithm>

#include "base/check.h"
#include "math/philox.h"
#include "paddle_lite/data/encoders/learned_tensors.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Such as "user", "items", "id", "video_id" and "customerID".
bool IsColumnOfIds(const std::string& column) {
  const std::string name = FoldCase(column);
  for (const std::string_view word : {"user", "item"}) {
    if (!name.starts_with(word)) continue;
    const std::string_view rest = std::string_view(name).substr(word.size());
    if (rest.empty() || rest == "s" || rest == "id" || rest == "ids") return true;
  }
  if (!name.ends_with("id")) return false;
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  return name.size() == 2 || !is_small(name.end()[-3]) ||
         (column.size() > 2 && column.end()[-2] == 'I' && is_small(column.end()[-3]));
}

}  // namespace

void VocabularyEncoder::CompareByKey() {
  names_->set_rules(NameRules::kFoldCase);
  if (IsColumnOfIds(columns()[0].name)) ExpectIds();
}

void VocabularyEncoder::ExpectIds() {
  names_->set_holds_ids(true);
  // Without a vocabulary, two ids that differ by case would be merged unnoticed.
  if (!learns()) names_->set_rules(std::min(name_rules(), NameRules::kKeepCase));
}

void VocabularyEncoder::SetKeepCase(bool keep_case) {
  if (name_rules() == NameRules::kExact) return;
  names_->set_rules(keep_case ? NameRules::kKeepCase : NameRules::kFoldCase);
  names_->set_holds_ids(false);
}

void VocabularyEncoder::Save(const std::string& prefix, NamedTensors& tensors) const {
  if (learns()) tensors.emplace_back(prefix + "vocabulary", vocabulary().ToTensor());
  names_->SaveRules(prefix, tensors);
}

void VocabularyEncoder::Load(const std::string& prefix, const Safetensors& file) {
  if (name_rules() != NameRules::kExact) names_->LoadRules(prefix, file, /*is_hashed=*/!learns());
  if (learns()) vocabulary() = Vocabulary(LearnedTensor(file, prefix + "vocabulary"));
  names_->IndexKeys();
}

std::string_view VocabularyEncoder::OneValue(const Fields& fields, std::string_view advice) const {
  std::string_view value = fields.values[0];
  if (value.starts_with(kListMark)) value.remove_prefix(1);
  if (value.find(kListMark) != std::string_view::npos)
    Fail("{}: expected one value, got several; {}", columns()[0].Describe(), advice);
  return value;
}

bool OpenVocabularyEncoder::JoinVocabulary(Encoder& other) {
  std::shared_ptr<NameVocabulary>* theirs = other.open_vocabulary();
  if (theirs == nullptr || learns() != other.learns()) return Encoder::JoinVocabulary(other);
  if (shared_names() == *theirs) return false;
  const NameRules rules = std::min(name_rules(), other.name_rules());
  const bool holds_ids = names().holds_ids() || (*theirs)->holds_ids();
  // The choice does not depend on which of the two is called, so repeated sharing converges.
  shared_names() = *theirs = std::min(shared_names(), *theirs);
  names().set_rules(rules);
  names().set_holds_ids(holds_ids);
  return true;
}

void OpenVocabularyEncoder::Describe(DataLayerConfig& data) const {
  data.set_vocab_size(learns() ? std::max(1 + vocabulary().size(), kPlaceholderSize) : buckets_);
}

std::string OpenVocabularyEncoder::NameOf(int32_t id) const {
  if (!learns()) return "#" + std::to_string(id);
  return id == kUnseen || id > vocabulary().size() ? "<unseen>" : std::string(vocabulary()[id - 1]);
}

int32_t OpenVocabularyEncoder::IdOf(std::string_view word) const {
  return learns() ? 1 + names().Find(word)
                  : static_cast<int32_t>(Below(buckets_, HashWord(KeyUnder(name_rules(), word))));
}

}  // namespace paddle_lite
