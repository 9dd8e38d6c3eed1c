// Reads the JSON of tokenizer files, with errors that name the key.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include "base/json.h"

namespace paddle_lite::subwords {

// The members of a JSON object, each as the text of its value. The values are not parsed, so this
// passes over a vocabulary of megabytes quickly. `place` names the object in errors.
using RawMembers = std::map<std::string, std::string_view>;
RawMembers SplitJsonObject(std::string_view json, std::string_view place);

// Null if there is no such member.
Json ParseMember(const RawMembers& members, const std::string& key);

// A view of a JSON object. A member that is null counts as absent.
class JsonOptions {
 public:
  JsonOptions(const Json& object, std::string place);

  // Such as `normalizer BertNormalizer`.
  const std::string& place() const { return place_; }
  std::string type() const { return Text("type", ""); }

  // Throws on any other key than these and "type": ignoring one could change the tokens.
  void AllowOnly(std::initializer_list<std::string_view> keys) const;
  [[noreturn]] void FailOn(std::string_view key, std::string_view expected) const;
  [[noreturn]] void FailOnType(std::string_view supported) const;

  bool Has(std::string_view key) const { return !Get(key).is_null(); }
  const Json& Get(std::string_view key) const;
  JsonOptions Object(std::string_view key) const;
  const Json& List(std::string_view key) const;
  bool Flag(std::string_view key, bool absent) const;
  // Without a value for `absent`, these two require the member.
  std::string Text(std::string_view key, std::optional<std::string_view> absent = {}) const;
  // An integer from 0 to 2^31 - 1.
  int32_t Count(std::string_view key, std::optional<int32_t> absent = {}) const;

 private:
  const Json* object_;
  std::string place_;
};

// Calls `body` for the one step that `json` is, or for each step of a Sequence, whose list is under
// `list_key`. Null has no steps.
void ForEachStep(const Json& json, const std::string& place, std::string_view list_key,
                 const std::function<void(const JsonOptions&)>& body);

}  // namespace paddle_lite::subwords
