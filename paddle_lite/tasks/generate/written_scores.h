// How a written answer is compared with the expected one.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace paddle_lite {

// The counts behind chrF (Popović, 2015), which add up over a data set. As in sacreBLEU, it has the
// character n-grams up to 6 without white space, and weighs recall twice as much as precision.
struct NgramCounts {
  NgramCounts() = default;
  NgramCounts(std::string_view expected, std::string_view answer);

  void Add(const NgramCounts& other);
  double ChrF() const;  // From 0 to 1.

  struct OfOrder {
    double expected = 0;
    double written = 0;
    double shared = 0;
  };
  std::array<OfOrder, 6> orders = {};
};

struct FieldCounts {
  void Add(const FieldCounts& other) {
    expected += other.expected;
    written += other.written;
    right += other.right;
  }
  double F1() const { return 2 * right / (expected + written); }

  double expected = 0;
  double written = 0;
  double right = 0;
};

// A field is a member of a JSON object, which is right if its whole value is. The items of a list
// count as one field that comes many times, in any order. For tool calls, as TextAndCalls writes
// them, the function's name is a field, and so is each argument.
struct AnswerScore {
  AnswerScore(std::string_view expected, std::string_view answer);

  bool is_exact = false;  // Whether they are the same but for spaces at the ends, or the same JSON.
  bool expects_json = false;
  bool is_json = false;  // Whether the answer is a JSON object or list, or calls.
  std::map<std::string, FieldCounts> fields;  // Empty unless JSON is expected.
  FieldCounts all_fields;
  NgramCounts ngrams;
};

}  // namespace paddle_lite
