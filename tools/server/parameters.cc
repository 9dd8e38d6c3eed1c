#include "tools/server/parameters.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/beast/core/string.hpp>

#include "base/check.h"
#include "base/json_limits.h"
#include "base/suggestion.h"

namespace paddle_lite::server {

std::string ToText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void RequireMemoryToParse(std::string_view json) {
  constexpr size_t kBytesOfValue = 192;
  constexpr size_t kCopiesOfText = 6;  // In the parser's two growing buffers, and in the result.
  const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
  const size_t values =
      std::min<int64_t>(std::ranges::count_if(json, starts_value), kMaxJsonValues);
  ::operator delete(::operator new(values * kBytesOfValue + json.size() * kCopiesOfText));
}

Parameters::Parameters(std::string_view body) {
  CheckJsonLimits(body);
  RequireMemoryToParse(body);
  try {
    object_ = Json::parse(body);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    Fail("expected a JSON object as the body: {}", cause.substr(cause.find(' ') + 1, 200));
  }
  Require(object_.is_object(), "expected a JSON object as the body, got {}", object_.type_name());
}

const Json& Parameters::Find(const char* name) {
  known_.emplace_back(name);
  return object_[name];
}

const Json& Parameters::Get(const char* name) {
  const Json& value = Find(name);
  if (!value.is_null()) return value;
  throw HttpError(kBadRequest, fmt::format("the request lacks \"{}\"", name), name,
                  "missing_required_parameter");
}

void Parameters::Refuse(const char* name, std::string_view expected) const {
  throw HttpError(
      kBadRequest,
      fmt::format("{}: expected {}, got {:.100}", name, expected, ToText(object_.at(name))), name,
      "invalid_value");
}

bool Parameters::Flag(const char* name, bool by_default) {
  const Json& value = Find(name);
  if (value.is_null()) return by_default;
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

std::optional<float> Parameters::Number(const char* name, float least, float most) {
  const Json& value = Find(name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number() || value.get<double>() < least || value.get<double>() > most)
    Refuse(name, fmt::format("a number from {} to {}", least, most));
  return value.get<float>();
}

std::string Parameters::Text(const char* name) {
  const Json& value = Get(name);
  if (!value.is_string()) Refuse(name, "a string");
  return value.get<std::string>();
}

std::string_view Parameters::Choice(const char* name, std::initializer_list<const char*> choices) {
  if (Find(name).is_null()) return *choices.begin();
  const std::string given = Text(name);
  for (const char* choice : choices) {
    if (boost::beast::iequals(given, choice)) return choice;
  }
  Refuse(name, fmt::format("\"{}\"", fmt::join(choices, "\" or \"")));
}

const Json& Parameters::List(const char* name, int64_t most) {
  const Json& list = Get(name);
  if (!list.is_array() || list.empty()) Refuse(name, "a list that is not empty");
  if (std::ssize(list) > most) {
    throw HttpError(kContentTooLarge,
                    fmt::format("{}: expected at most {} items, got {}", name, most, list.size()),
                    name);
  }
  return list;
}

std::vector<std::string> Parameters::Texts(const char* name, int64_t most) {
  const Json& value = Get(name);
  if (value.is_string()) return {value.get<std::string>()};
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string)))
    Refuse(name, "a string or a list of strings (token ids are not accepted)");
  return List(name, most).get<std::vector<std::string>>();
}

void Parameters::AllowOnly(const char* name, const std::vector<Json>& values) {
  const Json& value = Find(name);
  if (value.is_null() || std::find(values.begin(), values.end(), value) != values.end()) return;
  throw HttpError(
      kBadRequest,
      fmt::format("{}: this server cannot honour {:.100}; leave it out{}", name, ToText(value),
                  values.empty() ? "" : ", or give " + ToText(values[0])),
      name, "unsupported_parameter");
}

void Parameters::RefuseOthers() const {
  for (const auto& [name, value] : object_.get_ref<const Json::object_t&>()) {
    if (value.is_null() || std::ranges::find(known_, name) != known_.end()) continue;
    const std::string shown = name.substr(0, 100);
    throw HttpError(
        kBadRequest,
        fmt::format("this route has no parameter \"{}\"{}", shown, Suggest(shown, known_)), shown,
        "unknown_parameter");
  }
}

}  // namespace paddle_lite::server
