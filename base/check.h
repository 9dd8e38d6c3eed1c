#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "base/error.h"

namespace paddle_lite {

template <typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Throws an Error unless `condition` holds. The arguments are evaluated even if it does, so on a
// hot path pass none that allocates.
template <typename... Args>
void Require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) [[unlikely]] {
    Fail(format, std::forward<Args>(args)...);
  }
}

// Returns body(). If that throws an Error, this puts "place: " before its message.
template <typename Body>
decltype(auto) AtPlace(std::string_view place, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    Fail("{}: {}", place, error.what());
  }
}

}  // namespace paddle_lite
