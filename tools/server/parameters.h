#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "tools/server/http.h"

namespace paddle_lite::server {

// Throws std::bad_alloc unless there is memory to build a Json. Call it just before that: a
// Json allocates in its destructor, so to run out of memory halfway would end the process.
inline void RequireMemory(size_t bytes) { ::operator delete(::operator new(bytes)); }

// A text as a string of JSON.
inline std::string Quote(std::string_view text) { return DumpJson(Json(text)); }

// Both throw an HttpError that names the parameter.
[[noreturn]] void RefuseValue(const std::string& name, std::string_view expected,
                              const Json& value);
void CheckItemCount(const std::string& name, int64_t count, int64_t most);

// The JSON object of a request, or one inside it. A null value counts as absent, and each fault is
// an HttpError that names the parameter.
class Parameters {
 public:
  // It views `body`. In errors, `prefix` goes before each name.
  explicit Parameters(std::string_view body, std::string prefix = {});

  std::string_view text() const { return body_; }
  std::string NameOf(std::string_view name) const { return prefix_ + std::string(name); }

  // Null if it is absent.
  const Json& Find(const char* name);
  const Json& Get(const char* name);
  // The value as compact JSON, with the keys of its objects in the client's order.
  std::string AsWritten(const char* name);
  bool WasRead(const std::string& name) const;
  // "inputs", unless the client has only the other spelling, "input".
  const char* NameOfInput() const;

  bool Flag(const char* name);
  std::optional<int64_t> Integer(const char* name, int64_t least, int64_t most);
  // The first choice is the default. Letter case does not matter.
  std::string_view Choice(const char* name, std::initializer_list<const char*> choices);
  std::string Text(const char* name);
  // Nothing if it is absent.
  std::optional<Parameters> Object(const char* name);
  // Visits the items of a list, which may be absent.
  void ForEachObject(const char* name, const std::function<void(Parameters&)>& visit);
  // One text, or a list of them.
  const Json& Texts(const char* name);

  // For a feature that we lack: accepts only the values that turn it off.
  void AllowOnly(const char* name, const std::vector<Json>& values);
  // Throws if there is a parameter that none of the calls above has named.
  void RefuseOthers() const;

  [[noreturn]] void Refuse(const char* name, std::string_view expected) const;

 private:
  std::string_view TextOfMember(const char* name);

  std::string_view body_;
  std::string prefix_;
  std::vector<std::pair<std::string, std::string_view>> members_;  // Empty until it is needed.
  Json object_;
  std::vector<std::string> known_;
};

}  // namespace paddle_lite::server
