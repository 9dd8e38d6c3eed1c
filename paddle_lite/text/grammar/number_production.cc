#include "paddle_lite/text/grammar/number_production.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "paddle_lite/text/grammar/state_table.h"

namespace paddle_lite::grammar {
namespace {

// Decimals of so many digits are all different doubles, and whole ones are exact.
constexpr int kDigitsOfDouble = 15;

// A bound as an inclusive one in fixed point. What is within it stays so as a double, since
// rounding keeps the order of numbers and can only make them equal.
Int128 ScaleBound(const NumberBound& bound, int scale, bool is_low) {
  const auto tighter = [&](Int128 a, Int128 b) { return is_low ? std::max(a, b) : std::min(a, b); };
  if (!bound.is_exclusive) return bound.value.Scaled(scale, is_low);
  const Int128 exact = bound.value.Scaled(scale, !is_low) + (is_low ? 1 : -1);
  const double next = std::nextafter(bound.value.ToDouble(), is_low ? INFINITY : -INFINITY);
  if (std::isinf(next)) return exact;
  return tighter(exact, Decimal(fmt::format("{}", next)).Scaled(scale, is_low));
}

// It is cut off at a size that only zero is a multiple of.
Int128 LeastCommonMultiple(Int128 a, Int128 b) {
  const Int128 most = PowerOfTen(Decimal::kMaxScaledDigits);
  Int128 common = a;
  for (Int128 rest = b; rest != 0;) common = std::exchange(rest, common % rest);
  return a / common > most / b ? most : a / common * b;
}

void Tighten(std::optional<NumberBound>& bound, const std::optional<NumberBound>& other,
             bool is_low) {
  if (!other) return;
  if (!bound || (bound->value == other->value ? other->is_exclusive
                                              : (other->value > bound->value) == is_low))
    bound = other;
}

}  // namespace

bool NumberRange::IsEmpty() const {
  if (is_integer && is_fractional) return true;
  if (!low || !high) return false;
  return low->value == high->value ? low->is_exclusive || high->is_exclusive
                                   : low->value > high->value;
}

bool NumberRange::Contains(const Decimal& number) const {
  NumberRange point = {NumberBound{number}, NumberBound{number}};
  point.Intersect(*this);
  if (point.IsEmpty() || (number.scale() > 0 ? is_integer : is_fractional)) return false;
  return std::ranges::all_of(divisors, [&](const Decimal& divisor) {
    if (number.scale() > divisor.scale()) return false;
    const Int128 scaled = number.Scaled(divisor.scale(), /*rounds_up=*/false);
    Require(std::max(scaled, -scaled) < PowerOfTen(Decimal::kMaxScaledDigits),
            "multipleOf cannot be enforced on {}, which has too many digits", number.ToString());
    return scaled % divisor.Scaled(divisor.scale(), /*rounds_up=*/true) == 0;
  });
}

void NumberRange::Intersect(const NumberRange& other) {
  Tighten(low, other.low, /*is_low=*/true);
  Tighten(high, other.high, /*is_low=*/false);
  for (const Decimal& divisor : other.divisors) {
    if (std::ranges::count(divisors, divisor) == 0) divisors.push_back(divisor);
  }
  is_integer |= other.is_integer;
  is_fractional |= other.is_fractional;
}

// The start of a JSON number without an exponent.
struct NumberProduction::Prefix {
  // Returns false if no number goes on so.
  bool Append(char c) {
    if (c == '-') return whole_digits == 0 && !std::exchange(is_negative, true);
    if (c == '.') return whole_digits > 0 && !std::exchange(has_point, true);
    if (!has_point && whole_digits == 1 && digits == 0) return false;
    digits = 10 * digits + (c - '0');
    ++(has_point ? decimals : whole_digits);
    return true;
  }

  static Prefix Of(std::string_view text) {
    Prefix prefix;
    for (const char c : text) prefix.Append(c);
    return prefix;
  }

  // Whether it ends in a point, or in a zero after one.
  bool HasNeedlessEnd() const { return has_point && (decimals == 0 || digits % 10 == 0); }

  bool is_negative = false;
  bool has_point = false;
  int whole_digits = 0;
  int decimals = 0;
  Int128 digits = 0;  // All of them, as one integer.
};

NumberProduction::NumberProduction(const NumberRange& range, bool is_canonical)
    : is_canonical_(is_canonical),
      is_integer_(range.is_integer),
      is_fractional_(range.is_fractional) {
  constexpr int kUsualDigits = 20;
  constexpr int kMostDigits = Decimal::kMaxScaledDigits - 1;
  int scale = 0;
  for (const Decimal& divisor : range.divisors) scale = std::max(scale, divisor.scale());
  if (is_integer_ && !is_canonical) {
    UseDigits(range, kUsualDigits, scale);
  } else if (is_integer_ || !range.divisors.empty()) {
    // A spare decimal lets a whole multiple be written as 10.0.
    UseDigits(range, kDigitsOfDouble - scale, std::max(scale, 1));
  } else {
    fits_double_ = is_canonical || is_fractional_;
    UseDigits(range, kDigitsOfDouble, fits_double_ ? kDigitsOfDouble - 1 : kUsualDigits);
  }
  if (HasNumbers() || range.IsEmpty()) return;

  // The range may lie beyond the usual digits.
  const Decimal huge(fmt::format("1e{}", whole_digits_ - 1));
  const Decimal negative_huge(fmt::format("-1e{}", whole_digits_ - 1));
  const bool is_huge =
      (range.low && range.low->value >= huge) || (range.high && range.high->value <= negative_huge);
  if (!is_huge && (is_integer_ || !range.divisors.empty())) return;
  if (!is_huge && is_fractional_ && range.low && range.high &&
      range.low->value == range.high->value && range.low->value.scale() == 0)
    return;
  if (!is_canonical && !is_fractional_) {
    is_integer_ |= is_huge;
    is_huge ? UseDigits(range, kMostDigits - scale, scale) : UseDigits(range, 1, kMostDigits - 1);
  }
  Require(
      HasNumbers(),
      "minimum and maximum cannot be enforced, since they leave only numbers with too many digits");
}

void NumberProduction::UseDigits(const NumberRange& range, int whole_digits, int scale) {
  whole_digits_ = whole_digits;
  scale_ = scale;
  divisor_ = is_integer_ ? PowerOfTen(scale) : 1;
  for (const Decimal& divisor : range.divisors)
    divisor_ = LeastCommonMultiple(divisor_, divisor.Scaled(scale, /*rounds_up=*/true));
  const Int128 most = PowerOfTen(whole_digits + scale) - 1;
  const Int128 low = range.low ? ScaleBound(*range.low, scale, /*is_low=*/true) : -most;
  const Int128 high = range.high ? ScaleBound(*range.high, scale, /*is_low=*/false) : most;
  magnitudes_ = {{{std::max<Int128>(low, 0), high}, {std::max<Int128>(-high, 1), -low}}};
}

bool NumberProduction::HasNumbers() const {
  return CanComplete({}) || CanComplete(Prefix::Of("-"));
}

int NumberProduction::MostDecimals(int whole_digits) const {
  if (is_integer_) return 0;
  return fits_double_ ? kDigitsOfDouble - whole_digits : scale_;
}

bool NumberProduction::HasNumberIn(Interval magnitudes, bool is_negative, int whole_digits) const {
  const Interval& allowed = magnitudes_[is_negative ? 1 : 0];
  const Int128 low = std::max(magnitudes.low, allowed.low);
  const Int128 high = std::min(magnitudes.high, allowed.high);
  if (low > high) return false;
  const Int128 step = fits_double_ ? PowerOfTen(scale_ - MostDecimals(whole_digits)) : divisor_;
  const Int128 first = step == 1 ? low : (low + step - 1) / step * step;
  const Int128 one = PowerOfTen(scale_);
  if (is_fractional_ && first % one == 0) return step % one != 0 && first + step <= high;
  return first <= high;
}

Int128 NumberProduction::MagnitudeOf(const Prefix& prefix) const {
  return prefix.digits * PowerOfTen(scale_ - prefix.decimals);
}

bool NumberProduction::CanComplete(const Prefix& prefix) const {
  if (prefix.whole_digits > whole_digits_) return false;
  if (prefix.has_point) {
    if (std::max(prefix.decimals, 1) > MostDecimals(prefix.whole_digits)) return false;
    const Int128 least = MagnitudeOf(prefix);
    return HasNumberIn({least + (is_canonical_ && prefix.HasNeedlessEnd() ? 1 : 0),
                        least + PowerOfTen(scale_ - prefix.decimals) - 1},
                       prefix.is_negative, prefix.whole_digits);
  }
  const bool is_zero = prefix.whole_digits == 1 && prefix.digits == 0;
  for (int length = std::max(prefix.whole_digits, 1); length <= (is_zero ? 1 : whole_digits_);
       ++length) {
    const Int128 unit = PowerOfTen(scale_ + length - prefix.whole_digits);
    const Int128 least = prefix.whole_digits == 0 && length > 1 ? unit / 10 : prefix.digits * unit;
    if (HasNumberIn({least, (prefix.digits + 1) * unit - 1}, prefix.is_negative, length))
      return true;
  }
  return false;
}

bool NumberProduction::IsComplete(const Prefix& prefix) const {
  if (prefix.whole_digits == 0 || (prefix.has_point && prefix.decimals == 0)) return false;
  if (is_canonical_ && prefix.HasNeedlessEnd()) return false;
  const Int128 magnitude = MagnitudeOf(prefix);
  return HasNumberIn({magnitude, magnitude}, prefix.is_negative, prefix.whole_digits);
}

// A frame's memory is the text so far.
bool NumberProduction::Expand(const Frame& frame, Moves& moves) const {
  if (IsComplete(Prefix::Of(moves.table().Recall(frame.memory)))) moves.Return();
  return true;
}

bool NumberProduction::Read(Frame& frame, uint8_t byte, StateTable& table) const {
  if ((byte < '0' || byte > '9') && byte != '-' && byte != '.') return false;
  Prefix prefix = Prefix::Of(table.Recall(frame.memory));
  if (!prefix.Append(static_cast<char>(byte)) || !CanComplete(prefix)) return false;
  frame.memory = table.Remember(frame.memory, byte);
  return true;
}

}  // namespace paddle_lite::grammar
