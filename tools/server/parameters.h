#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/server/http.h"

namespace paddle_lite::server {

using Json = nlohmann::json;

// Compact JSON on one line. Bytes that are not UTF-8 become U+FFFD.
std::string ToText(const Json& json);

// Throws std::bad_alloc unless there is memory to parse this text. Call it just before parsing: a
// Json allocates in its destructor, so to run out of memory halfway would end the process.
void RequireMemoryToParse(std::string_view json);

// The JSON object of a request. A null value counts as absent, and each fault is an HttpError that
// names the parameter.
class Parameters {
 public:
  explicit Parameters(std::string_view body);

  // Null if it is absent.
  const Json& Find(const char* name);
  const Json& Get(const char* name);

  bool Flag(const char* name, bool by_default = false);
  std::optional<int64_t> Integer(const char* name, int64_t least, int64_t most);
  std::optional<float> Number(const char* name, float least, float most);
  std::string Text(const char* name);
  // The first choice is the default. Letter case does not matter.
  std::string_view Choice(const char* name, std::initializer_list<const char*> choices);
  // One text, or a list of 1 to `most`.
  std::vector<std::string> Texts(const char* name, int64_t most);
  // A list of 1 to `most` values.
  const Json& List(const char* name, int64_t most);

  // For a feature that we lack: accepts only the values that turn it off.
  void AllowOnly(const char* name, const std::vector<Json>& values);
  // Throws if there is a parameter that none of the calls above has named.
  void RefuseOthers() const;

  [[noreturn]] void Refuse(const char* name, std::string_view expected) const;

 private:
  Json object_;
  std::vector<std::string> known_;
};

}  // namespace paddle_lite::server
