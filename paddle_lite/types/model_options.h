#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace paddle_lite {

// The format of the weights in a saved file. With kInt8 and kInt4, small tensors stay floats.
// kAsLoaded keeps the format that each weight has in memory.
// The values are in the order of schema::ExportRequest::Dtype.
enum class Precision : uint8_t { kFloat32, kFloat16, kBFloat16, kInt8, kInt4, kAsLoaded };

// Changes to a published model as it is loaded.
struct PublishedOptions {
  std::filesystem::path adapter = {};  // A folder with a LoRA adapter of peft. It is not merged.
  std::string chat_format = {};        // The name of a built-in chat format, or a file.
};

// What a published embedder expects in front of a query, and in front of a candidate.
struct SearchPrompts {
  bool operator==(const SearchPrompts&) const = default;

  std::string query;
  std::string document;
};

struct SearchLayerNames {
  std::string query;
  std::string candidate;
};

struct TextToken {
  int32_t id = 0;
  // As in the vocabulary, such as "##ing". It lives as long as the model.
  std::string_view spelling;
  bool is_special = false;  // Whether the tokenizer added it, as it adds [CLS].
  // The bytes of the text that it stands for.
  size_t begin = 0;
  size_t end = 0;
};

}  // namespace paddle_lite
