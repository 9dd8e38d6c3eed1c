// For the tokenizer classes that it knows, transformers 5 takes only the vocabulary from
// tokenizer.json, and builds the other steps from the class and tokenizer_config.json. The two can
// differ, and the class decides the ids.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "paddle_lite/text/json_options.h"

namespace paddle_lite::subwords {

enum class TokenizerClass : uint8_t {
  kOther,
  kBert,
  kMpnet,
  kRoberta,
  kXlmRoberta,
  kGpt2,
  kLlama,
  kQwen2
};

// The name, without "Fast", that tokenizer_config.json or config.json gives or implies. May be
// empty.
std::string TokenizerClassName(const JsonOptions& settings, const JsonOptions& model_config);
TokenizerClass FindTokenizerClass(const std::string& name);
// Whether its vocabulary may come as vocab.json and merges.txt.
bool IsByteLevel(TokenizerClass kind);
// Whether the class has token types for a pair, but by default does not give them to the model.
bool ClassWithholdsTokenTypes(const std::string& name);

// An object with the class's defaults for "cls_token", "unk_token" and the like.
Json DefaultSpecialTokens(TokenizerClass kind);

// Replaces the parts of `tokenizer`, a tokenizer.json without its vocabulary and merges, that the
// class builds itself. `special_tokens` is like DefaultSpecialTokens, and `id_of` looks a token up.
void ApplyTokenizerClass(TokenizerClass kind, const JsonOptions& settings,
                         const JsonOptions& special_tokens,
                         const std::function<int32_t(const std::string&)>& id_of, Json& tokenizer);

}  // namespace paddle_lite::subwords
