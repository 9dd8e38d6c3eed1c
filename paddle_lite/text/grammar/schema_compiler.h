#pragma once

#include <string>
#include <string_view>

#include "paddle_lite/text/grammar/budget.h"
#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

struct SchemaOptions {
  bool only_objects = false;  // At the top level.
  bool closes_objects = false;
};

// Adds productions for the values that fit a JSON Schema, and returns the rule of the whole.
RuleId CompileSchema(std::string_view json, SchemaOptions options, Grammar& grammar,
                     Budget& budget);

// For a schema that compiles but that no value fits: a pointer and the cause, or nothing.
std::string ExplainUnsatisfiable(std::string_view json, SchemaOptions options);

}  // namespace paddle_lite::grammar
