#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "paddle_lite/generation/text_codec.h"
#include "paddle_lite/text/grammar/token_trie.h"
#include "paddle_lite/text/tokenizer.h"

namespace paddle_lite {

// The bytes that each of a model's tokens adds to a SampleText, for grammars to judge. A special
// token has those of SpellSpecialToken. The end ids and unknown tokens have none, so no mask allows
// them. Throws if a token's text depends on its neighbours in a way that a grammar cannot follow.
std::shared_ptr<const grammar::TokenTrie> MakeTokenTrie(const TextCodec& codec,
                                                        std::span<const int32_t> end_ids);
// The same for a tokenizer, of whose ids a model has the first `id_count`.
std::shared_ptr<const grammar::TokenTrie> MakeTokenTrie(const Tokenizer& tokenizer,
                                                        int32_t id_count,
                                                        std::span<const int32_t> end_ids);

// For a model without subwords: whether the token after `text` is written as a first one, which is
// without a space.
bool TakesFirstToken(const TextCodec& codec, std::string_view text);

}  // namespace paddle_lite
