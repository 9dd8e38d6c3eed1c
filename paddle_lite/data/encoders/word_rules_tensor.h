// How a model file records the WordRules that a data layer was trained with.
#pragma once

#include <string>

#include "math/check.h"
#include "paddle_lite/data/word_splitter.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {

// The tensor views `rules`. Version 1 predates the tensor, and is recorded by its absence.
inline void SaveWordRules(const std::string& prefix, const WordRules& rules,
                          NamedTensors& tensors) {
  if (rules == WordRules::kVersion1) return;
  tensors.emplace_back(prefix + "word_rules",
                       Tensor{ElementType::kU8, {1}, reinterpret_cast<const char*>(&rules)});
}

inline WordRules LoadWordRules(const std::string& prefix, const Safetensors& file) {
  const auto found = file.tensors.find(prefix + "word_rules");
  if (found == file.tensors.end()) return WordRules::kVersion1;
  const Tensor& tensor = found->second;
  int32_t version = 0;
  if (tensor.type == ElementType::kU8 && tensor.size() == 1) tensor.Read(0, 1, &version);
  Require(version >= 1 && version <= static_cast<int32_t>(kLatestWordRules),
          "tensor \"{}\" should be one U8 from 1 to {}; the model may need a newer paddle_lite",
          found->first, static_cast<int32_t>(kLatestWordRules));
  return static_cast<WordRules>(version);
}

}  // namespace paddle_lite
