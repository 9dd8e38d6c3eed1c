// What a model remembers of how its training data wrote a column of numbers or dates. It settles
// cells such as "1,234" and "03/04/2025" in data that is too short to settle them itself.
#pragma once

#include <cstdint>

#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// A time is a date, or a plain number such as a year or a step.
enum class CellType : uint8_t { kText, kNumber, kDate, kTime };

enum class MarkRole : uint8_t { kUnseen, kDecimal, kThousands };

struct Notation {
  MarkRole dot = MarkRole::kUnseen;
  MarkRole comma = MarkRole::kUnseen;
  bool has_percent = false;
  bool has_fractions = false;
  int32_t currency = 0;  // The code point of its sign, or 0.
  // The least and the greatest magnitude above 0. Both are 0 if there was no such number.
  double smallest = 0;
  double largest = 0;
  // Of dates such as 03/04/2025. The separator is 0 if there were none.
  char date_separator = 0;
  DataConfig::DateOrder date_order = DataConfig::YEAR_FIRST;

  bool operator==(const Notation& other) const = default;
};

}  // namespace paddle_lite
