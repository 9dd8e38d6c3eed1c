#include "paddle_lite/generation/token_vocabulary.h"

#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/text/answer_syntax.h"
#include "paddle_lite/text/text_steps.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

// Runs a tokenizer's decoder on single tokens. That is exact if the steps that see several tokens
// joined do no more than drop a space from the start of the text.
class TokenSpeller {
 public:
  explicit TokenSpeller(const Tokenizer& tokenizer) {
    const Json decoder = subwords::ParseMember(
        subwords::SplitJsonObject(tokenizer.json(), "the top level"), "decoder");
    steps_ = subwords::MakeDecoders(decoder);
    if (decoder.is_null()) return;
    size_t separate_steps = 0;
    bool is_joined = false;
    bool is_fused = false;
    subwords::ForEachStep(decoder, "decoder", "decoders", [&](const subwords::JsonOptions& step) {
      const std::string type = step.type();
      if (type == "Fuse") {
        is_joined = is_fused = true;
      } else if (!is_joined && (type == "ByteLevel" || type == "ByteFallback")) {
        is_fused = is_byte_level_ = type == "ByteLevel";
        is_joined = true;
        has_byte_tokens_ = !is_byte_level_;
      } else if (!is_joined) {
        ++separate_steps;
      } else {
        Require(type == "Strip" && is_fused && !drops_first_space_ && step.Text("content") == " " &&
                    step.Count("start", 0) <= 1 && step.Count("stop", 0) == 0,
                "this model's texts cannot be constrained, since its tokenizer's {} step rewrites "
                "tokens after they are joined",
                type);
        drops_first_space_ = step.Count("start", 0) == 1;
      }
    });
    steps_.resize(separate_steps);
  }

  std::string Spell(std::string_view token, bool is_first) {
    pieces_.resize(is_first ? 1 : 2);
    pieces_.front().clear();
    pieces_.back() = token;
    for (const subwords::DecoderStep& step : steps_) {
      step(pieces_);
      Require(pieces_.back().size() <= subwords::MaxExpandedBytes(token.size()),
              "the tokenizer expands a token to {} bytes", pieces_.back().size());
    }
    std::string& bytes = pieces_.back();
    const bool looks_like_byte = bytes.size() == 6 && bytes.starts_with("<0x");
    if (looks_like_byte ? has_byte_tokens_ : is_byte_level_) bytes = subwords::BytesOfToken(bytes);
    if (is_first && drops_first_space_ && bytes.starts_with(' ')) bytes.erase(0, 1);
    return bytes;
  }

  bool treats_first_apart() const { return !steps_.empty() || drops_first_space_; }

 private:
  std::vector<subwords::DecoderStep> steps_;  // Those that keep the tokens apart.
  bool is_byte_level_ = false;
  bool has_byte_tokens_ = false;
  bool drops_first_space_ = false;
  std::vector<std::string> pieces_;
};

// The arguments of a TokenTrie.
struct TokenSpellings {
  explicit TokenSpellings(int64_t count) : bytes(count), first_bytes(count) {}

  std::shared_ptr<const grammar::TokenTrie> MakeTrie(std::span<const int32_t> end_ids) && {
    for (const int32_t id : end_ids) {
      if (id >= 0 && id < std::ssize(bytes)) bytes[id].clear();
    }
    return std::make_shared<grammar::TokenTrie>(std::move(bytes), std::move(first_bytes),
                                                std::move(opens));
  }

  std::vector<std::string> bytes;
  std::vector<std::string> first_bytes;
  std::vector<bool> opens;
};

void SpellSubwords(const Tokenizer& tokenizer, TokenSpellings& spellings) {
  TokenSpeller speller(tokenizer);
  for (int32_t id = 0; id < std::ssize(spellings.bytes); ++id) {
    const std::string_view token = tokenizer.TokenOf(id);
    if (token.empty() || token == "<unk>" || token == "[UNK]") continue;
    if (tokenizer.IsSpecial(id)) {
      spellings.first_bytes[id] = spellings.bytes[id] = SpellSpecialToken(std::string(token));
      continue;
    }
    std::string bytes = speller.Spell(token, /*is_first=*/false);
    // With one of these bytes, plain tokens could spell a special one.
    if (bytes.find_first_of("\xFE\xFF") != std::string::npos) continue;
    spellings.first_bytes[id] =
        speller.treats_first_apart() ? speller.Spell(token, /*is_first=*/true) : bytes;
    spellings.bytes[id] = std::move(bytes);
  }
}

void SpellWholeTokens(const TextCodec& codec, TokenSpellings& spellings) {
  const int32_t first =
      codec.encoder().traits().prompts != nullptr ? kMarkToken + 1 : codec.range().first;
  spellings.opens.resize(spellings.bytes.size());
  for (int32_t id = first; id < std::ssize(spellings.bytes); ++id) {
    std::string text = "a";
    codec.AppendText(id, text);
    spellings.bytes[id] = text.substr(1);
    codec.AppendText(id, spellings.first_bytes[id]);
    spellings.opens[id] = TakesFirstToken(codec, text);
  }
}

}  // namespace

std::shared_ptr<const grammar::TokenTrie> MakeTokenTrie(const TextCodec& codec,
                                                        std::span<const int32_t> end_ids) {
  constexpr int64_t kMaxIds = 1 << 22;
  const int64_t count = int64_t{codec.range().first} + codec.range().count;
  Require(codec.range().first >= 0 && count <= kMaxIds,
          "a constraint needs token ids from 0 to {}, but the model has {}", kMaxIds - 1,
          codec.range().ToString());
  if (codec.subwords() != nullptr)
    return MakeTokenTrie(codec.subwords()->tokenizer(), count, end_ids);
  TokenSpellings spellings(count);
  SpellWholeTokens(codec, spellings);
  return std::move(spellings).MakeTrie(end_ids);
}

std::shared_ptr<const grammar::TokenTrie> MakeTokenTrie(const Tokenizer& tokenizer,
                                                        int32_t id_count,
                                                        std::span<const int32_t> end_ids) {
  TokenSpellings spellings(id_count);
  SpellSubwords(tokenizer, spellings);
  return std::move(spellings).MakeTrie(end_ids);
}

bool TakesFirstToken(const TextCodec& codec, std::string_view text) {
  if (codec.encoder().traits().prompts == nullptr) return text.empty();
  return !NeedsSpaceBetween(text, "a", WordRules::kVersion1);
}

}  // namespace paddle_lite
