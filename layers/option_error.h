#pragma once

#include <cmath>
#include <string>
#include <utility>

#include "base/check.h"

namespace paddle_lite {

// An error in one option of a config. `option` is a path such as "lookup.padding_id" or "input[1]",
// which ConfigFile turns into a line and a column. An empty path means the whole block.
class OptionError : public Error {
 public:
  OptionError(std::string option, const std::string& message)
      : Error(message), option_(std::move(option)) {}

  const std::string& option() const { return option_; }

 private:
  std::string option_;
};

template <typename... Args>
void RequireOption(bool condition, std::string_view option, fmt::format_string<Args...> format,
                   Args&&... args) {
  if (!condition) {
    throw OptionError(std::string(option), fmt::format(format, std::forward<Args>(args)...));
  }
}

// Returns `value` if it is `valid`, and otherwise throws "momentum should be at least 0, got -1".
template <typename Value>
Value CheckedOption(std::string_view option, Value value, bool valid, std::string_view expected) {
  RequireOption(valid, option, "{} should be {}, got {}", option.substr(option.rfind('.') + 1),
                expected, value);
  return value;
}

// The two commonest ranges. Neither includes infinity.
template <typename Value>
Value PositiveOption(std::string_view option, Value value) {
  return CheckedOption(option, value, value > 0 && std::isfinite(value), "above 0");
}

template <typename Value>
Value NonNegativeOption(std::string_view option, Value value) {
  return CheckedOption(option, value, value >= 0 && std::isfinite(value), "at least 0");
}

}  // namespace paddle_lite
