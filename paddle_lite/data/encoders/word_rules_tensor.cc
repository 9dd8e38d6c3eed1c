#include "paddle_lite/data/encoders/word_rules_tensor.h"

#include <algorithm>

#include "base/check.h"

namespace paddle_lite {

void SaveWordRules(const std::string& prefix, const WordRules& rules, NamedTensors& tensors) {
  tensors.emplace_back(prefix + "word_rules",
                       Tensor{ElementType::kU8, {1}, reinterpret_cast<const char*>(&rules)});
}

WordRules LoadWordRules(const std::string& prefix, const Safetensors& file) {
  auto found = file.tensors.find(prefix + "word_rules");
  if (found == file.tensors.end()) {
    found = std::ranges::find_if(file.tensors,
                                 [](const auto& named) { return IsWordRulesTensor(named.first); });
  }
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
