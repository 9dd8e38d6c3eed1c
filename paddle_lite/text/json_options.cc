#include "paddle_lite/text/json_options.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite::subwords {
namespace {

// Where the first `stop` or closing bracket stands that is outside all strings and brackets.
size_t FindAtTopLevel(std::string_view json, char stop) {
  int64_t depth = 0;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      ++at;
      while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      if (--depth < 0) return at;
    } else if (c == stop && depth == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

RawMembers SplitJsonObject(std::string_view json, std::string_view place) {
  constexpr size_t kMaxMembers = 1000;
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  json = Trim(json);
  Require(json.starts_with('{'), "{}: expected a JSON object", place);
  json = Trim(json.substr(1));
  RawMembers members;
  for (size_t count = 0; json != "}"; ++count) {
    Require(count < kMaxMembers, "{}: expected at most {} keys", place, kMaxMembers);
    const size_t colon = FindAtTopLevel(json, ':');
    const size_t end = FindAtTopLevel(json, ',');
    const bool is_whole = end != std::string_view::npos && colon < end;
    const Json key = is_whole ? ParseJson(json.substr(0, colon), place) : Json();
    Require(key.is_string(), "{}: the JSON is malformed or cut short", place);
    members[key.get<std::string>()] = Trim(json.substr(colon + 1, end - colon - 1));
    json.remove_prefix(json[end] == ',' ? end + 1 : end);
  }
  return members;
}

Json ParseMember(const RawMembers& members, const std::string& key) {
  const auto found = members.find(key);
  return found == members.end() ? Json() : ParseJson(found->second, key);
}

JsonOptions::JsonOptions(const Json& object, std::string place)
    : object_(&object), place_(std::move(place)) {
  Require(object.is_object(), "{}: expected a JSON object, got {:.60}", place_, object.dump());
  if (Get("type").is_string()) place_ += fmt::format(" {:.60}", JsonString(type()));
}

void JsonOptions::AllowOnly(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : object_->items()) {
    if (key != "type" && !value.is_null() && std::ranges::count(keys, key) == 0)
      Fail("{}: the option {:.60} is not supported", place_, JsonString(key));
  }
}

void JsonOptions::FailOn(std::string_view key, std::string_view expected) const {
  Fail("{}: {:.60} should be {}, got {:.60}", place_, JsonString(key), expected,
       Has(key) ? Get(key).dump() : "none");
}

void JsonOptions::FailOnType(std::string_view supported) const {
  Fail("{} is not supported; the supported types are {}", place_, supported);
}

const Json& JsonOptions::Get(std::string_view key) const {
  static const Json kNull;
  const auto found = object_->find(key);
  return found == object_->end() ? kNull : *found;
}

JsonOptions JsonOptions::Object(std::string_view key) const {
  return {Get(key), fmt::format("{}: {:.60}", place_, JsonString(key))};
}

const Json& JsonOptions::List(std::string_view key) const {
  if (!Get(key).is_array()) FailOn(key, "a list");
  return Get(key);
}

bool JsonOptions::Flag(std::string_view key, bool absent) const {
  if (!Has(key)) return absent;
  if (!Get(key).is_boolean()) FailOn(key, "true or false");
  return Get(key).get<bool>();
}

std::string JsonOptions::Text(std::string_view key, std::optional<std::string_view> absent) const {
  if (absent && !Has(key)) return std::string(*absent);
  if (!Get(key).is_string()) FailOn(key, "a string");
  return Get(key).get<std::string>();
}

int32_t JsonOptions::Count(std::string_view key, std::optional<int32_t> absent) const {
  if (absent && !Has(key)) return *absent;
  const Json& value = Get(key);
  if (!value.is_number_integer() || value.get<uint64_t>() > INT32_MAX)
    FailOn(key, "an integer from 0 to 2147483647");
  return value.get<int32_t>();
}

void ForEachStep(const Json& json, const std::string& place, std::string_view list_key,
                 const std::function<void(const JsonOptions&)>& body) {
  if (json.is_null()) return;
  std::vector<const Json*> pending = {&json};
  for (int count = 1; !pending.empty(); ++count) {
    Require(count <= kMaxTokenizerSteps, "{}: expected at most {} steps", place,
            kMaxTokenizerSteps);
    const JsonOptions step(*pending.back(), place);
    pending.pop_back();
    if (step.Text("type") != "Sequence") {
      body(step);
      continue;
    }
    step.AllowOnly({list_key});
    const Json& list = step.List(list_key);
    for (size_t i = list.size(); i > 0; --i) pending.push_back(&list[i - 1]);
  }
}

}  // namespace paddle_lite::subwords
