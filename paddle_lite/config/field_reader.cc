#include "paddle_lite/config/field_reader.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/suggestion.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {

const SyntaxField* FindField(const FieldList& fields, std::string_view name) {
  const auto found = std::ranges::find_if(
      fields, [name](const SyntaxField* field) { return field->name == name; });
  return found == fields.end() ? nullptr : *found;
}

void RequireKnownFields(const FieldList& fields, const std::vector<std::string>& known,
                        std::string_view what) {
  for (const SyntaxField* field : fields) {
    if (std::ranges::count(known, field->name) > 0) continue;
    throw Error(field->place.Describe(
        fmt::format("unknown {} \"{}\"{}", what, field->name, Suggest(field->name, known))));
  }
}

FieldList FieldReader::TakeBranches(const std::vector<SyntaxField>& written,
                                    const ParameterScope& values) {
  FieldList fields;
  for (const SyntaxField& field : written) {
    Charge(1, field.place);
    if (field.kind != SyntaxField::Kind::kIf) {
      fields.push_back(&field);
      continue;
    }
    const ConfigValue holds = Evaluate(field.values[0], values, work_);
    RequireAt(holds.is_boolean(), field.values[0].place, "`if` expects true or false");
    std::ranges::copy(TakeBranches(holds.get<bool>() ? field.fields : field.else_fields, values),
                      std::back_inserter(fields));
  }
  return fields;
}

ConfigValue FieldReader::ValueOf(const SyntaxField& field, const ParameterScope& values) {
  RequireAt(field.kind != SyntaxField::Kind::kMessage, field.place,
            "expected a value, as in `{}: ...`", field.name);
  if (field.kind == SyntaxField::Kind::kScalar) return Evaluate(field.values[0], values, work_);
  ConfigValue list = ConfigValue::array();
  for (const SyntaxValue& item : field.values) {
    list.push_back(Evaluate(item, values, work_));
    RequireAt(!list.back().is_array(), item.place, "a list cannot hold another list");
  }
  return list;
}

std::vector<PlacedString> FieldReader::StringsOf(const FieldList& fields, std::string_view name,
                                                 const ParameterScope& values) {
  std::vector<PlacedString> strings;
  for (const SyntaxField* field : fields) {
    if (field->name != name) continue;
    const ConfigValue all = ValueOf(*field, values);
    for (size_t i = 0; i < (all.is_array() ? all.size() : 1); ++i) {
      const ConfigValue& item = all.is_array() ? all[i] : all;
      const SourcePlace& place = field->values[std::min(i, field->values.size() - 1)].place;
      RequireAt(item.is_string(), place, "expected text in quotes, got {}", ToPrototxt(item));
      strings.push_back({item.get<std::string>(), place});
    }
  }
  return strings;
}

std::string FieldReader::NameOf(const SyntaxField& message, const ParameterScope& values) {
  FieldList fields;
  for (const SyntaxField& field : message.fields) fields.push_back(&field);
  Charge(std::ssize(fields), message.place);
  const std::vector<PlacedString> names = StringsOf(fields, "name", values);
  RequireAt(names.size() == 1 && !names[0].text.empty(), message.place,
            "expected one name, as in `{} {{ name: \"...\" }}`", message.name);
  return names[0].text;
}

void FieldReader::DefineParameter(const SyntaxField& parameter, const ConfigValue* given,
                                  const Blame& blame, ParameterScope& values) {
  const std::string name = NameOf(parameter, values);
  const FieldList fields = TakeBranches(parameter.fields, values);
  RequireKnownFields(fields, {"name", "default", "one_of"}, "option");
  const SyntaxField* fallback = FindField(fields, "default");
  if (given == nullptr && fallback == nullptr)
    throw Error(blame(fmt::format("expected a value for \"{}\", which has no default", name)));
  const ConfigValue value = given != nullptr ? *given : ValueOf(*fallback, values);
  if (const SyntaxField* one_of = FindField(fields, "one_of")) {
    const ConfigValue choices = ValueOf(*one_of, values);
    if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
      std::vector<std::string> shown;
      for (const ConfigValue& choice : choices) shown.push_back(ToPrototxt(choice));
      throw Error(blame(fmt::format("unsupported {} {}; expected {}", name,
                                    value.is_array() ? "list" : ToPrototxt(value),
                                    fmt::join(shown, " or "))));
    }
  }
  RequireAt(values.values.emplace(name, value).second, parameter.place,
            "duplicate name: an earlier parameter is also called \"{}\"", name);
}

void FieldReader::Charge(int64_t work, const SourcePlace& place) {
  work_ += work;
  RequireAt(work_ <= kMaxExpansionWork, place, "the config takes too long to expand");
}

}  // namespace paddle_lite
