#include "paddle_lite/text/grammar/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/check.h"

namespace paddle_lite::grammar {

Int128 PowerOfTen(int power) {
  static constexpr auto kPowers = [] {
    std::array<Int128, 39> powers = {1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  return kPowers.at(power);
}

Decimal::Decimal(std::string_view text) {
  constexpr int kMostDigits = 400;
  const size_t end = std::min(text.find_first_of("eE"), text.size());
  std::string_view power = end < text.size() ? text.substr(end + 1) : "0";
  if (power.starts_with('+')) power.remove_prefix(1);
  const auto parsed = std::from_chars(power.data(), power.data() + power.size(), exponent_);
  Require(parsed.ec == std::errc() && end <= kMostDigits && exponent_ >= -kMostDigits &&
              exponent_ <= kMostDigits,
          "expected a number within the range of a double, got {:.40}", text);
  bool is_fraction = false;
  for (const char c : text.substr(0, end)) {
    is_fraction |= c == '.';
    if (c == '-' || c == '.') continue;
    if (c != '0' || !digits_.empty()) digits_ += c;
    if (is_fraction) --exponent_;
  }
  for (; digits_.ends_with('0'); digits_.pop_back()) ++exponent_;
  is_negative_ = !is_zero() && text.starts_with('-');
  if (is_zero()) exponent_ = 0;
}

Int128 Decimal::Scaled(int scale, bool rounds_up) const {
  if (is_zero()) return 0;
  const int length = static_cast<int>(digits_.size());
  const int whole_digits = length + exponent_ + scale;
  Int128 magnitude = 0;
  if (whole_digits > kMaxScaledDigits) {
    magnitude = PowerOfTen(kMaxScaledDigits);
  } else {
    for (int i = 0; i < whole_digits; ++i)
      magnitude = 10 * magnitude + (i < length ? digits_[i] - '0' : 0);
    if (whole_digits < length && rounds_up != is_negative_) ++magnitude;
  }
  return is_negative_ ? -magnitude : magnitude;
}

std::string Decimal::ToString() const {
  constexpr int kMostZeros = 30;
  if (is_zero()) return "0";
  const std::string sign = is_negative_ ? "-" : "";
  const int whole_digits = static_cast<int>(digits_.size()) + exponent_;
  if (exponent_ > kMostZeros || whole_digits < -kMostZeros)
    return fmt::format("{}{}e{}", sign, digits_, exponent_);
  if (exponent_ >= 0) return sign + digits_ + std::string(exponent_, '0');
  if (whole_digits <= 0) return sign + "0." + std::string(-whole_digits, '0') + digits_;
  return sign + digits_.substr(0, whole_digits) + "." + digits_.substr(whole_digits);
}

// The JSON parser has refused what is too large, and what is too small stays 0.
double Decimal::ToDouble() const {
  const std::string text = ToString();
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (is_negative_ != other.is_negative_) return other.is_negative_ <=> is_negative_;
  if (is_zero() || other.is_zero()) return other.is_zero() <=> is_zero();
  std::strong_ordering order =
      std::ssize(digits_) + exponent_ <=> std::ssize(other.digits_) + other.exponent_;
  if (std::is_eq(order)) order = digits_ <=> other.digits_;
  return is_negative_ ? 0 <=> order : order;
}

}  // namespace paddle_lite::grammar
