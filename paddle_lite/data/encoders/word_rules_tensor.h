// How a model file records the version of the rules that a data layer was trained with.
#pragma once

#include <string>
#include <string_view>

#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {

inline bool IsWordRulesTensor(std::string_view name) { return name.ends_with(".word_rules"); }

// The version that a tensor of one byte holds. Throws unless it is from 1 to `latest`.
int32_t ReadRulesVersion(const std::string& name, const Tensor& tensor, int32_t latest);

// `prefix` is the layer's name and a dot. The tensor views `rules`.
void SaveWordRules(const std::string& prefix, const WordRules& rules, NamedTensors& tensors);

// A hashed layer may have been renamed or added since the file was saved, and then takes the rules
// of the file's other layers. A file that records no rules predates version 2.
WordRules LoadWordRules(const std::string& prefix, const Safetensors& file);

}  // namespace paddle_lite
