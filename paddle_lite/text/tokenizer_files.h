#pragma once

#include <filesystem>
#include <string>

namespace paddle_lite {

// Returns a tokenizer.json that behaves as AutoTokenizer of transformers 5 does for a model's
// folder. It is made from the folder's tokenizer.json, or else its vocab.txt, or its vocab.json and
// merges.txt, with the settings of tokenizer_config.json and its companions applied.
std::string ReadTokenizerJson(const std::filesystem::path& folder);

// Whether the folder has a vocabulary in any of those forms.
bool HasTokenizerFiles(const std::filesystem::path& folder);

// Whether AutoTokenizer keeps from the model the token types that the tokenizer gives a pair.
bool WithholdsTokenTypes(const std::filesystem::path& folder);

}  // namespace paddle_lite
