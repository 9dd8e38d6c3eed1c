#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "paddle_lite/text/grammar/decimal.h"
#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

struct NumberBound {
  Decimal value;
  bool is_exclusive = false;
};

// What a schema asks of a number.
struct NumberRange {
  bool IsFree() const { return !low && !high && divisors.empty() && !is_fractional; }
  bool IsEmpty() const;
  bool Contains(const Decimal& number) const;
  void Intersect(const NumberRange& other);

  std::optional<NumberBound> low = {};
  std::optional<NumberBound> high = {};
  std::vector<Decimal> divisors = {};
  bool is_integer = false;
  bool is_fractional = false;  // Whether integers are ruled out.
};

// The numbers of a range, without exponents. They are fixed-point numbers here, so it is exact
// arithmetic to ask whether one of them starts with some digits.
class NumberProduction : public Production {
 public:
  static constexpr int kMaxDivisorDecimals = 14;

  // If it `is_canonical`, different texts are different doubles. Throws if the range has numbers,
  // but only ones with too many digits.
  NumberProduction(const NumberRange& range, bool is_canonical);

  bool IsSatisfiable(const Satisfiable&) const override { return HasNumbers(); }
  bool Expand(const Frame& frame, Moves& moves) const override;
  bool Read(Frame& frame, uint8_t byte, StateTable& table) const override;

 private:
  struct Prefix;
  struct Interval {
    Int128 low;
    Int128 high;
  };

  void UseDigits(const NumberRange& range, int whole_digits, int scale);
  bool HasNumbers() const;
  int MostDecimals(int whole_digits) const;
  // Whether a number with so many digits before its point has its magnitude in the interval.
  bool HasNumberIn(Interval magnitudes, bool is_negative, int whole_digits) const;
  Int128 MagnitudeOf(const Prefix& prefix) const;
  bool CanComplete(const Prefix& prefix) const;
  bool IsComplete(const Prefix& prefix) const;

  bool is_canonical_;
  bool is_integer_;
  bool is_fractional_;
  bool fits_double_ = false;  // Whether a number may have only as many digits as a double keeps.
  int whole_digits_ = 0;      // The most before the point.
  int scale_ = 0;             // The rest are in units of 10 to minus this.
  Int128 divisor_ = 1;
  std::array<Interval, 2> magnitudes_ = {};  // Of the numbers from 0 up, and of the negative ones.
};

}  // namespace paddle_lite::grammar
