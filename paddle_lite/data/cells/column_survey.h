// What all the cells of a column show about its type and its notation.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/dates.h"

namespace paddle_lite {

// Whether so few cells may be strays, such as typing errors, which change nothing about a column.
inline bool AreStrays(int64_t count, int64_t among) {
  constexpr int64_t kCellsForEachStray = 30;
  return count * kCellsForEachStray <= among;
}

// The least and the greatest of some numbers.
struct ValueRange {
  double least = INFINITY;
  double greatest = -INFINITY;

  void Add(double value) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  double span() const { return greatest - least; }
};

enum class DecimalMark : uint8_t { kUnknown, kPoint, kComma, kBoth };

struct NumberSurvey {
  int64_t count = 0;
  int64_t only_point = 0;  // Those that need a decimal point, such as 1.5 and 1,234,567.
  int64_t only_comma = 0;
  int64_t ambiguous = 0;            // Such as 1,234.
  ValueRange ambiguous_range = {};  // Their magnitudes, if the mark is a decimal one.
  bool has_padded_group = false;    // Whether one of them ends in 0.
  ValueRange hundreds = {};         // The whole numbers from 100 to 999.
  bool has_ungrouped = false;       // Whether one from 1000 up has neither a dot nor a comma.
  double largest = 0;               // In magnitude.

  void Add(const WrittenNumber& number);
  // What the cells that have only one reading show, unless they are so few as to be strays.
  DecimalMark Mark() const;
  // Whether the ambiguous cells begin where bare numbers end, as in 950 and 2.400.
  bool MayBeGrouped() const { return hundreds.span() >= 0 && !has_ungrouped; }
  // With a fixed number of decimals the first would be 950.000, and otherwise the second 2.4.
  bool IsPlainlyGrouped() const {
    return MayBeGrouped() && hundreds.span() > 0 && has_padded_group;
  }
};

struct DateSurvey {
  int64_t count = 0;
  // The rest is about dates such as 03/04/2025, which depend on the order of their parts.
  int64_t ordered = 0;
  char separator = 0;
  std::array<int64_t, DataConfig::DateOrder_ARRAYSIZE> valid = {};  // In each order.
  std::array<ValueRange, DataConfig::DateOrder_ARRAYSIZE> days = {};

  void Add(const WrittenDate& date);
  // Whether some order suits all but strays.
  bool HasOneOrder() const;
  // Whether no other order suits more of the dates.
  bool Allows(DataConfig::DateOrder order) const;
  // The only order that it allows, where a year of two digits comes last unless that spreads the
  // dates over a longer time.
  std::optional<DataConfig::DateOrder> Order() const;
  bool MayStartWithYear() const;
};

struct ColumnSurvey {
  int64_t filled = 0;  // The cells that are neither missing nor placeholders.
  NumberSurvey numbers = {};
  DateSurvey dates = {};
};

}  // namespace paddle_lite
