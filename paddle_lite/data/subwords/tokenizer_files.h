#pragma once

#include <filesystem>
#include <string>

namespace paddle_lite {

// Returns a tokenizer.json that behaves as AutoTokenizer of transformers 5 does for a model's
// folder. It is made from the folder's tokenizer.json, or else its vocab.txt, with the settings of
// tokenizer_config.json and its companions applied.
std::string ReadTokenizerJson(const std::filesystem::path& folder);

}  // namespace paddle_lite
