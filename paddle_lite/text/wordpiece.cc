// WordPiece takes the longest token that fits, from left to right. Tokens inside a word start with
// a prefix, such as "##".

#include <string>

#include "paddle_lite/text/subword_model.h"

namespace paddle_lite::subwords {
namespace {

class WordPiece : public SubwordModel {
 public:
  WordPiece(const JsonOptions& options, const TokenTable& vocabulary)
      : vocabulary_(vocabulary),
        prefix_(options.Text("continuing_subword_prefix", "##")),
        max_characters_(options.Count("max_input_chars_per_word", 100)),
        unknown_(vocabulary.Find(options.Text("unk_token", "[UNK]"))) {
    options.AllowOnly({"unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
    if (unknown_ == kNoToken) options.FailOn("unk_token", "a token of the vocabulary");
    if (prefix_.size() > 16) options.FailOn("continuing_subword_prefix", "at most 16 bytes long");
  }

  void Encode(AlignedView word, const ForbiddenIds& forbidden,
              std::vector<Token>& tokens) const override {
    const size_t first = tokens.size();
    if (CountCharacters(word.text) <= max_characters_ && Spell(word, forbidden, tokens)) return;
    tokens.resize(first);
    tokens.push_back({unknown_, word.OriginOf(0, word.text.size())});
  }

 private:
  bool Spell(AlignedView word, const ForbiddenIds& forbidden, std::vector<Token>& tokens) const {
    // Most words are one token, which one lookup finds.
    if (const int32_t id = vocabulary_.Find(word.text); id != kNoToken && !forbidden.Contains(id)) {
      tokens.push_back({id, word.OriginOf(0, word.text.size())});
      return true;
    }
    for (size_t at = 0; at < word.text.size();) {
      int32_t longest = kNoToken;
      size_t end = at;
      vocabulary_.ForEachPrefix(at == 0 ? std::string_view() : prefix_, word.text.substr(at),
                                [&](int32_t id, size_t length) {
                                  if (forbidden.Contains(id)) return;
                                  longest = id;
                                  end = at + length;
                                });
      if (longest == kNoToken) return false;
      tokens.push_back({longest, word.OriginOf(at, end)});
      at = end;
    }
    return true;
  }

  const TokenTable& vocabulary_;
  std::string prefix_;
  size_t max_characters_;
  int32_t unknown_;
};

}  // namespace

std::unique_ptr<SubwordModel> MakeWordPiece(const JsonOptions& options,
                                            const ModelVocabulary& vocabulary) {
  return std::make_unique<WordPiece>(options, vocabulary.tokens);
}

}  // namespace paddle_lite::subwords
