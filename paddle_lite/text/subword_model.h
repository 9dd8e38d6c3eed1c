// The algorithms that cut one word into tokens: WordPiece, BPE and Unigram.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "paddle_lite/text/aligned_text.h"
#include "paddle_lite/text/json_options.h"
#include "paddle_lite/text/token_table.h"

namespace paddle_lite::subwords {

struct ModelVocabulary {
  TokenTable tokens;
  std::vector<double> scores;  // Unigram's log probability for each id. Otherwise empty.
};

// From `{"token": id, ...}`, or from Unigram's `[["token", score], ...]`.
ModelVocabulary ParseVocabulary(std::string_view json);

// From `["left right", ...]` or `[["left", "right"], ...]`.
void ForEachMerge(std::string_view json,
                  const std::function<void(std::string_view left, std::string_view right)>& body);

// The ids that no text may be encoded to. A vocabulary often lists its control tokens among the
// rest.
class ForbiddenIds {
 public:
  void Add(int32_t id) {
    if (id >= std::ssize(flags_)) flags_.resize(id + 1);
    flags_[id] = true;
  }
  bool Contains(int32_t id) const { return id < std::ssize(flags_) && flags_[id]; }

 private:
  std::vector<bool> flags_;
};

class SubwordModel {
 public:
  virtual ~SubwordModel() = default;

  // Appends the tokens of a word that is not empty. What the vocabulary cannot spell becomes the
  // unknown token, even if that is forbidden.
  virtual void Encode(AlignedView word, const ForbiddenIds& forbidden,
                      std::vector<Token>& tokens) const = 0;
};

// Each keeps a reference to the vocabulary.
std::unique_ptr<SubwordModel> MakeWordPiece(const JsonOptions& options,
                                            const ModelVocabulary& vocabulary);
std::unique_ptr<SubwordModel> MakeBpe(const JsonOptions& options, const ModelVocabulary& vocabulary,
                                      std::string_view merges_json);
std::unique_ptr<SubwordModel> MakeUnigram(const JsonOptions& options,
                                          const ModelVocabulary& vocabulary);

// With byte_fallback, what the vocabulary lacks is spelled in tokens such as "<0xE2>".
class ByteFallback {
 public:
  ByteFallback(const JsonOptions& options, const TokenTable& vocabulary) {
    if (!options.Flag("byte_fallback", false)) return;
    for (size_t byte = 0; byte < ids_.size(); ++byte)
      ids_[byte] = vocabulary.Find(fmt::format("<0x{:02X}>", byte));
  }

  bool CanSpell(std::string_view bytes) const {
    return std::ranges::all_of(bytes, [this](char byte) { return IdOf(byte) != kNoToken; });
  }
  int32_t IdOf(char byte) const { return ids_[static_cast<uint8_t>(byte)]; }

 private:
  std::vector<int32_t> ids_ = std::vector<int32_t>(256, kNoToken);
};

}  // namespace paddle_lite::subwords
