#include "paddle_lite/data/encoders/vocabulary_encoder.h"

#include <algorithm>

#include "math/check.h"
#include "math/philox.h"

namespace paddle_lite {

void VocabularyEncoder::Save(const std::string& prefix, NamedTensors& tensors) const {
  if (learns()) tensors.emplace_back(prefix + "vocabulary", vocabulary_->ToTensor());
}

void VocabularyEncoder::Load(const std::string& prefix, const Safetensors& file) {
  if (learns()) *vocabulary_ = Vocabulary(LearnedTensor(file, prefix + "vocabulary"));
}

bool VocabularyEncoder::ShareVocabulary(VocabularyEncoder& other) {
  if (vocabulary_ == other.vocabulary_) return false;
  // The choice does not depend on which of the two is called, so repeated sharing converges.
  vocabulary_ = other.vocabulary_ = std::min(vocabulary_, other.vocabulary_);
  return true;
}

std::string_view VocabularyEncoder::OneValue(const Fields& fields, std::string_view advice) const {
  std::string_view value = fields.values[0];
  if (value.starts_with(kListMark)) value.remove_prefix(1);
  if (value.find(kListMark) != std::string_view::npos)
    Fail("{}: expected one value, got several; {}", columns()[0].Describe(), advice);
  return value;
}

bool OpenVocabularyEncoder::JoinVocabulary(Encoder& other) {
  auto* open = dynamic_cast<OpenVocabularyEncoder*>(&other);
  return open != nullptr && learns() && other.learns() ? ShareVocabulary(*open)
                                                       : Encoder::JoinVocabulary(other);
}

void OpenVocabularyEncoder::Describe(DataLayerConfig& data) const {
  data.set_vocab_size(learns() ? std::max(1 + vocabulary().size(), kPlaceholderSize) : buckets_);
}

std::string OpenVocabularyEncoder::NameOf(int32_t id) const {
  if (!learns()) return "#" + std::to_string(id);
  return id == kUnseen || id > vocabulary().size() ? "<unseen>" : std::string(vocabulary()[id - 1]);
}

int32_t OpenVocabularyEncoder::IdOf(std::string_view word) const {
  return learns() ? 1 + vocabulary().Find(word)
                  : static_cast<int32_t>(Below(buckets_, HashWord(word)));
}

}  // namespace paddle_lite
