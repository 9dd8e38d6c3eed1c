#include "paddle_lite/data/encoders/word_rules_tensor.h"

#include <algorithm>

#include "base/check.h"

namespace paddle_lite {

int32_t ReadRulesVersion(const std::string& name, const Tensor& tensor, int32_t latest) {
  int32_t version = 0;
  if (tensor.type == ElementType::kU8 && tensor.size() == 1) tensor.Read(0, 1, &version);
  Require(version >= 1 && version <= latest,
          "tensor \"{}\" should be one U8 from 1 to {}; the model may need a newer paddle_lite",
          name, latest);
  return version;
}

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
  return static_cast<WordRules>(
      ReadRulesVersion(found->first, found->second, static_cast<int32_t>(kLatestWordRules)));
}

}  // namespace paddle_lite
