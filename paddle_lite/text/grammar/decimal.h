#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace paddle_lite::grammar {

using Int128 = __int128;

// 10 to a power from 0 to 38.
Int128 PowerOfTen(int power);

// A number of a schema, exactly as it is written.
class Decimal {
 public:
  static constexpr int kMaxScaledDigits = 37;

  Decimal() = default;
  // From a JSON number. Throws if a double cannot come near it.
  explicit Decimal(std::string_view text);

  bool is_negative() const { return is_negative_; }
  bool is_zero() const { return digits_.empty(); }
  // How many digits it has after the point.
  int scale() const { return exponent_ < 0 ? -exponent_ : 0; }

  // The number times 10 to the `scale`, rounded up or down, and cut off at ±10^kMaxScaledDigits.
  Int128 Scaled(int scale, bool rounds_up) const;
  // Without an exponent, unless that would take dozens of zeros.
  std::string ToString() const;
  double ToDouble() const;

  bool operator==(const Decimal&) const = default;
  std::strong_ordering operator<=>(const Decimal& other) const;

 private:
  bool is_negative_ = false;
  std::string digits_;  // They neither start nor end with a zero.
  int exponent_ = 0;    // The power of ten of the last digit.
};

}  // namespace paddle_lite::grammar
