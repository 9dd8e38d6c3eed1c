#include "tools/server/parameters.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/beast/core/string.hpp>

#include "base/check.h"
#include "base/suggestion.h"

namespace paddle_lite::server {
namespace {

// Drops the layout and the needless escapes of valid JSON, so that they count towards no limit.
std::string Compact(std::string_view json) {
  std::string compact;
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] != '"') {
      if (json[at] > ' ') compact += json[at];
      continue;
    }
    const size_t start = at++;
    while (json[at] != '"') at += json[at] == '\\' ? 2 : 1;
    const std::string_view text = json.substr(start, at + 1 - start);
    if (text.find("\\u") == std::string_view::npos) {
      compact += text;
    } else {
      compact += DumpJson(ParseJson(text));
    }
  }
  return compact;
}

}  // namespace

void RefuseValue(const std::string& name, std::string_view expected, const Json& value) {
  throw HttpError(kBadRequest,
                  fmt::format("{}: expected {}, got {:.100}", name, expected, DumpJson(value)),
                  name, "invalid_value");
}

void CheckItemCount(const std::string& name, int64_t count, int64_t most) {
  if (count <= most) return;
  throw HttpError(kContentTooLarge,
                  fmt::format("{}: expected at most {} items, got {}", name, most, count), name);
}

Parameters::Parameters(std::string_view body, std::string prefix)
    : body_(body),
      prefix_(std::move(prefix)),
      object_(ParseJson(body, "expected a JSON object as the body")) {
  Require(object_.is_object(), "expected a JSON object as the body, got {}", object_.type_name());
}

const Json& Parameters::Find(const char* name) {
  if (!WasRead(name)) known_.emplace_back(name);
  return object_[name];
}

const Json& Parameters::Get(const char* name) {
  const Json& value = Find(name);
  if (!value.is_null()) return value;
  throw HttpError(kBadRequest, fmt::format("the request lacks \"{}\"", NameOf(name)), NameOf(name),
                  "missing_required_parameter");
}

std::string_view Parameters::TextOfMember(const char* name) {
  if (members_.empty()) members_ = MembersAsWritten(body_);
  std::string_view written;
  for (const auto& [each, text] : members_) {
    if (each == name) written = text;  // The last one counts, as it does for the parser.
  }
  return written;
}

std::string Parameters::AsWritten(const char* name) {
  const Json& value = Find(name);
  return value.is_structured() ? Compact(TextOfMember(name)) : DumpJson(value);
}

bool Parameters::WasRead(const std::string& name) const {
  return std::ranges::find(known_, name) != known_.end();
}

const char* Parameters::NameOfInput() const {
  const auto has = [this](const char* name) {
    return object_.contains(name) && !object_[name].is_null();
  };
  return has("input") && !has("inputs") ? "input" : "inputs";
}

void Parameters::Refuse(const char* name, std::string_view expected) const {
  RefuseValue(NameOf(name), expected, object_.at(name));
}

bool Parameters::Flag(const char* name) {
  const Json& value = Find(name);
  if (value.is_null()) return false;
  if (!value.is_boolean()) Refuse(name, "true or false");
  return value.get<bool>();
}

std::optional<int64_t> Parameters::Integer(const char* name, int64_t least, int64_t most) {
  const Json& value = Find(name);
  if (value.is_null()) return std::nullopt;
  const bool is_int64 =
      value.is_number_unsigned() ? value.get<uint64_t>() <= INT64_MAX : value.is_number_integer();
  if (!is_int64 || value.get<int64_t>() < least || value.get<int64_t>() > most)
    Refuse(name, fmt::format("an integer from {} to {}", least, most));
  return value.get<int64_t>();
}

std::string_view Parameters::Choice(const char* name, std::initializer_list<const char*> choices) {
  const Json& given = Find(name);
  if (given.is_null()) return *choices.begin();
  for (const char* choice : choices) {
    if (given.is_string() && boost::beast::iequals(given.get<std::string>(), choice)) return choice;
  }
  Refuse(name, fmt::format("\"{}\"", fmt::join(choices.begin(), choices.end(), "\" or \"")));
}

std::string Parameters::Text(const char* name) {
  const Json& value = Get(name);
  if (!value.is_string()) Refuse(name, "a string");
  return value.get<std::string>();
}

std::optional<Parameters> Parameters::Object(const char* name) {
  const Json& value = Find(name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_object()) Refuse(name, "an object");
  return Parameters(TextOfMember(name), NameOf(name) + '.');
}

void Parameters::ForEachObject(const char* name, const std::function<void(Parameters&)>& visit) {
  const Json& list = Find(name);
  if (list.is_null()) return;
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_object)))
    Refuse(name, "a list of objects");
  int index = 0;
  for (const std::string_view text : ItemsAsWritten(TextOfMember(name))) {
    Parameters item(text, fmt::format("{}[{}].", NameOf(name), index++));
    visit(item);
  }
}

const Json& Parameters::Texts(const char* name) {
  const Json& value = Get(name);
  // Iterating gives a list's items, or a single text itself.
  if (value.is_object() || !std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string)))
    Refuse(name, "a string or a list of strings");
  if (value.empty()) Refuse(name, "a list that is not empty");
  return value;
}

void Parameters::AllowOnly(const char* name, const std::vector<Json>& values) {
  const Json& value = Find(name);
  if (value.is_null() || std::find(values.begin(), values.end(), value) != values.end()) return;
  throw HttpError(
      kBadRequest,
      fmt::format("{}: this server cannot honour {:.100}; leave it out{}", NameOf(name),
                  DumpJson(value), values.empty() ? "" : ", or give " + DumpJson(values[0])),
      NameOf(name), "unsupported_parameter");
}

void Parameters::RefuseOthers() const {
  for (const auto& [name, value] : object_.get_ref<const Json::object_t&>()) {
    if (value.is_null() || WasRead(name)) continue;
    const std::string shown = NameOf(name.substr(0, 100));
    throw HttpError(kBadRequest,
                    fmt::format("this route has no parameter \"{}\"{}", shown,
                                Suggest(name.substr(0, 100), known_)),
                    shown, "unknown_parameter");
  }
}

}  // namespace paddle_lite::server
