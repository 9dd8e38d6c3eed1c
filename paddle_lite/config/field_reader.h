// Reads the values of a syntax tree's fields, with their expressions and `if`s worked out.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "base/check.h"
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

using FieldList = std::vector<const SyntaxField*>;

// A string, and where the user wrote it.
struct PlacedString {
  std::string text;
  SourcePlace place;
};

template <typename... Args>
void RequireAt(bool condition, const SourcePlace& place, fmt::format_string<Args...> format,
               Args&&... args) {
  if (!condition) throw Error(place.Describe(fmt::format(format, std::forward<Args>(args)...)));
}

// The first field called `name`, or null.
const SyntaxField* FindField(const FieldList& fields, std::string_view name);

// `what` is the word for a field in the error, such as "option".
void RequireKnownFields(const FieldList& fields, const std::vector<std::string>& known,
                        std::string_view what);

// It counts the work that it does, and throws once a config has taken unreasonably much.
class FieldReader {
 public:
  // Puts in front of a message the place of whoever should have given a parameter's value.
  using Blame = std::function<std::string(std::string_view)>;

  // Replaces each `if` by the fields of the branch that it chooses.
  FieldList TakeBranches(const std::vector<SyntaxField>& written, const ParameterScope& values);

  ConfigValue ValueOf(const SyntaxField& field, const ParameterScope& values);
  ConfigValue ValueOf(const SyntaxValue& value, const ParameterScope& values) {
    return Evaluate(value, values, work_);
  }

  // The strings of all the fields called `name`, whether they are written singly or as a list.
  std::vector<PlacedString> StringsOf(const FieldList& fields, std::string_view name,
                                      const ParameterScope& values);

  // The name of a block, a parameter or a layer. It cannot depend on an `if`.
  std::string NameOf(const SyntaxField& message, const ParameterScope& values);

  // Adds a `parameter { }` to `values`, with the `given` value, or its default if that is null.
  void DefineParameter(const SyntaxField& parameter, const ConfigValue* given, const Blame& blame,
                       ParameterScope& values);

  void Charge(int64_t work, const SourcePlace& place);

 private:
  int64_t work_ = 0;
};

}  // namespace paddle_lite
