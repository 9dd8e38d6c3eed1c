#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "paddle_lite/data/encoders/encoder.h"

namespace paddle_lite {

// Parses all of `text`, or gives nothing. Unlike strtod, it ignores the host's locale.
template <typename Number>
std::optional<Number> ParseExactly(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() ? std::optional(value)
                                                                             : std::nullopt;
}

// Gives nothing for a missing value, such as "" or "NA". Throws, with advice, on any other text
// that is not a number within float32's range. `row` says how numbers are written.
std::optional<double> ParseNumber(const std::string& text, const ColumnRef& column,
                                  const Fields& row);

}  // namespace paddle_lite
