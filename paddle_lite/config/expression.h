// The values that a config's parameters hold, and the arithmetic on them.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "paddle_lite/config/syntax_tree.h"

namespace paddle_lite {

// A number, a string, true or false, null, or a flat list of those. JSON has no type for an enum
// value such as MEAN, so that is held as {"enum": "MEAN"}.
using ConfigValue = nlohmann::json;

// The parameters that an expression can see: its own scope's, and then the outer scope's.
struct ParameterScope {
  const ParameterScope* outer = nullptr;
  std::map<std::string, ConfigValue> values;
};

// Errors point at the token that is at fault. `work` grows by the tokens and list items that were
// read, so that the caller can stop a config that would take very long to expand.
ConfigValue Evaluate(const SyntaxValue& value, const ParameterScope& scope, int64_t& work);

// A value that is no list, as protobuf's text format spells it.
std::string ToPrototxt(const ConfigValue& value);

}  // namespace paddle_lite
