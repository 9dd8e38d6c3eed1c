#include "paddle_lite/tables/column_choice.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "math/philox.h"
#include "paddle_lite/data/encoders/number_parser.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

int64_t CountNumbers(const ColumnProfile& column, const DataConfig& options) {
  return options.decimal_comma() ? column.comma_numbers : column.numbers;
}

bool IsNumeric(const ColumnProfile& column, const DataConfig& options) {
  return column.filled > 0 && CountNumbers(column, options) == column.filled;
}

std::map<std::string_view, int64_t> CountValues(const ColumnProfile& column) {
  std::map<std::string_view, int64_t> counts;
  for (const std::string& value : column.sample) ++counts[value];
  return counts;
}

// The sample's numbers in ascending order, or none unless all are whole.
std::vector<double> WholeNumbersOf(const ColumnProfile& column, const DataConfig& options) {
  std::vector<double> numbers;
  for (const std::string& value : column.sample) {
    const std::optional<double> number = TryParseNumber(value, options.decimal_comma());
    if (!number || std::isnan(*number)) continue;
    if (*number != std::trunc(*number)) return {};
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

// The last word of "user_id", "User ID" and "userId" is "id".
bool EndsInWord(std::string_view name, const std::set<std::string>& words) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  size_t start = name.find_last_of("_ .-") + 1;
  for (size_t at = start + 1; at < name.size(); ++at) {
    if (is_lower(name[at - 1]) && name[at] >= 'A' && name[at] <= 'Z') start = at;
  }
  return words.contains(FoldCase(name.substr(start)));
}

double MeanWordCount(const ColumnProfile& column) {
  double words = 0;
  double values = 0;
  for (const std::string& value : column.sample) {
    if (IsMissingValue(value)) continue;
    ++values;
    // Chinese and Japanese have no spaces, and about two characters of three bytes in a word.
    const auto is_ideograph = [](unsigned char c) { return c >= 0xE3 && c <= 0xE9; };
    words += static_cast<double>(1 + std::ranges::count(value, ' ')) +
             static_cast<double>(std::ranges::count_if(value, is_ideograph)) / 2;
  }
  return values == 0 ? 0 : words / values;
}

// Empty unless the column has whole numbers beside others such as 1.321, and no other kind.
std::string DescribeThousandsDots(const ColumnProfile& column) {
  std::string example;
  bool has_whole = false;
  for (const std::string& value : column.sample) {
    const size_t dot = value.find('.');
    has_whole = has_whole || (dot == std::string::npos && !IsMissingValue(value));
    if (dot == std::string::npos) continue;
    if (dot == 0 || dot > 3 || value.size() - dot != 4 || value[0] == '0') return "";
    example = value;
  }
  if (!has_whole || example.empty()) return "";
  return fmt::format(
      "the dot in {} is read as a decimal point; if it separates thousands, save the numbers "
      "without it",
      example);
}

ColumnChoice ChooseForNumbers(const ColumnProfile& column, int64_t rows, int64_t distinct,
                              const DataConfig& options) {
  const std::vector<double> whole = WholeNumbersOf(column, options);
  if (const std::string dots = DescribeThousandsDots(column); !dots.empty())
    return {ColumnKind::kNumber, dots, true};
  if (whole.empty() || EndsInWord(column.name, {"year"})) return {ColumnKind::kNumber, "numbers"};
  const bool are_all_different = distinct == std::ssize(column.sample);
  const bool is_named_id = EndsInWord(column.name, {"id", "key", "uuid"});
  const double span = whole.back() - whole.front();
  if (are_all_different && (is_named_id || (rows >= 50 && span < 1.5 * static_cast<double>(rows))))
    return {ColumnKind::kLeftOut,
            "it numbers the rows, as an id does; to use it, add it to a `binned` block"};
  if (is_named_id)
    return {ColumnKind::kCategory, fmt::format("{} values, and named like an id", distinct)};
  return {ColumnKind::kNumber, "numbers"};
}

ColumnChoice ChooseForWords(const ColumnProfile& column, int64_t distinct) {
  constexpr int64_t kFewValues = 20;
  const auto filled =
      static_cast<double>(std::ranges::count_if(column.sample, std::not_fn(IsMissingValue)));
  const double variety = distinct <= kFewValues ? 0 : static_cast<double>(distinct) / filled;
  const double words = MeanWordCount(column);
  if (words >= 2.5 && variety > 0.2)
    return {ColumnKind::kText, fmt::format("free text, of {:.0f} words on average", words)};
  if (variety > 0.9)
    return {ColumnKind::kLeftOut, "nearly every row has its own value, as an id has"};
  return {ColumnKind::kCategory, fmt::format("{} values", distinct)};
}

// Such as "$1,200" or "12%".
bool LooksLikeAmount(std::string_view value) {
  return value.find_first_of("0123456789") != std::string_view::npos &&
         value.find_first_of(",$%€£") != std::string_view::npos &&
         value.find_first_not_of("0123456789,.+- $%€£") == std::string_view::npos;
}

// Such as "01/04/20", "14:30" or "1 Jan 2020".
bool LooksLikeDate(std::string_view value) {
  const std::string text = FoldCase(value);
  const auto digits = std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
  if (digits < 3 || text.size() > 30) return false;
  if (text.find_first_not_of("0123456789/: ") == std::string::npos)
    return text.find_first_of("/:") != std::string::npos;
  constexpr std::array kMonths = {"jan", "feb", "mar", "apr", "may", "jun",
                                  "jul", "aug", "sep", "oct", "nov", "dec"};
  return std::ranges::any_of(
      kMonths, [&](const char* month) { return text.find(month) != std::string::npos; });
}

// Empty unless the column seems meant to hold numbers or dates.
std::string DescribeNearMiss(const ColumnProfile& column, const DataConfig& options) {
  const auto first_that_is_not = [&](const auto& is_right) {
    const auto found = std::ranges::find_if(column.sample, [&](const std::string& value) {
      return !IsMissingValue(value) && !is_right(value);
    });
    return JsonString(found == column.sample.end() ? column.first_word : *found);
  };
  const auto is_most = [&](int64_t count) { return count >= column.filled * 8 / 10 && count > 0; };
  if (column.filled > 0 && column.comma_numbers == column.filled && !options.decimal_comma())
    return fmt::format(
        "if the comma in {:.60} is a decimal one, set {}; if not, save the numbers without it",
        JsonString(column.first_word), ReadingOption("decimal_comma: true"));
  if (is_most(CountNumbers(column, options)) || LooksLikeAmount(column.first_word)) {
    const auto is_number = [&](const std::string& value) {
      return TryParseNumber(value, options.decimal_comma()).has_value();
    };
    return fmt::format(
        "it looks like numbers, but {:.60} is none; write plain numbers to use it as such",
        first_that_is_not(is_number));
  }
  if (!is_most(std::ranges::max(column.dates))) {
    if (!LooksLikeDate(column.first_word)) return "";
    return fmt::format("it looks like dates, but {} is none", JsonString(column.first_word)) +
           AdviceOnDate(column.first_word, true);
  }
  if (std::ranges::max(column.dates) == column.filled)
    return "its dates can be read in more than one way" + AdviceOnDate(column.first_word, true);
  const auto is_date = [&](const std::string& value) {
    return ParseDateTime(value, options.date_order()).has_value();
  };
  return fmt::format("it looks like dates, but {:.60} is none", first_that_is_not(is_date));
}

// The rank of each sampled value. Equal values have equal ranks.
std::vector<double> RanksOf(const ColumnProfile& column, ColumnKind kind,
                            const DataConfig& options) {
  std::vector<std::pair<double, std::string_view>> keys;
  for (const std::string& value : column.sample) {
    const auto number = TryParseNumber(value, options.decimal_comma());
    const bool is_number = kind == ColumnKind::kNumber && number && !std::isnan(*number);
    keys.emplace_back(is_number ? *number : 0, is_number ? std::string_view() : value);
  }
  auto sorted = keys;
  std::ranges::sort(sorted);
  std::vector<double> ranks(keys.size());
  for (size_t i = 0; i < keys.size(); ++i)
    ranks[i] = static_cast<double>(std::ranges::lower_bound(sorted, keys[i]) - sorted.begin());
  return ranks;
}

}  // namespace

void InferReadingOptions(const TableProfile& table, DataConfig& options) {
  const auto any = [&](const auto& condition) {
    return std::ranges::any_of(table.columns, condition);
  };
  const bool has_commas = any([](const ColumnProfile& column) {
    return column.has_decimal_comma && column.comma_numbers == column.filled;
  });
  const bool has_points = any([](const ColumnProfile& column) {
    return column.numbers == column.filled && column.comma_numbers < column.filled;
  });
  if (!options.has_decimal_comma() && has_commas && !has_points) options.set_decimal_comma(true);

  const auto fits_only = [&](DataConfig::DateOrder order) {
    return any([&](const ColumnProfile& column) {
      return column.dates[order] == column.filled &&
             std::ranges::count(column.dates, column.filled) == 1;
    });
  };
  const bool is_day_first = fits_only(DataConfig::DAY_FIRST);
  if (!options.has_date_order() && is_day_first != fits_only(DataConfig::MONTH_FIRST))
    options.set_date_order(is_day_first ? DataConfig::DAY_FIRST : DataConfig::MONTH_FIRST);
}

ColumnChoice ChooseForInput(const ColumnProfile& column, int64_t rows, const DataConfig& options) {
  const int64_t distinct = std::ssize(CountValues(column));
  if (column.filled == 0 && distinct == 1) return {ColumnKind::kLeftOut, "it has no values"};
  if (distinct == 1) return {ColumnKind::kLeftOut, "it is constant"};
  if (column.has_list) return {ColumnKind::kText, "lists, whose items are read as words"};
  ColumnChoice choice;
  if (IsNumeric(column, options)) {
    choice = ChooseForNumbers(column, rows, distinct, options);
  } else if (column.filled > 0 && column.dates[options.date_order()] == column.filled) {
    choice = {ColumnKind::kDate, "dates"};
  } else {
    choice = ChooseForWords(column, distinct);
    const std::string near_miss = DescribeNearMiss(column, options);
    choice.is_doubtful = !near_miss.empty() && distinct > 10;
    if (choice.is_doubtful) choice.reason += "; " + near_miss;
  }
  choice.distinct = distinct;
  return choice;
}

ColumnChoice ChooseForTarget(const ColumnProfile& column, TableOptions::Task task,
                             const DataConfig& options) {
  constexpr int64_t kMostNumberedClasses = 30;
  const std::map<std::string_view, int64_t> counts = CountValues(column);
  const int64_t distinct = std::ssize(counts);
  const auto rows = std::ssize(column.sample);
  const auto choose = [&](ColumnKind kind, std::string_view why) {
    return ColumnChoice{kind, std::string(why), false, distinct};
  };
  Require(distinct > 1, "the target \"{}\" needs at least two different values, got {}",
          column.name, distinct);
  Require(!column.has_list,
          "the target \"{}\" should have one value in each row, got lists; "
          "examples/text_tagger.prototxt predicts several labels",
          column.name);
  if (task == TableOptions::Task::kClassification) return choose(ColumnKind::kCategory, "as asked");
  if (!IsNumeric(column, options)) {
    const std::string near_miss = DescribeNearMiss(column, options);
    Require(task == TableOptions::Task::kAuto,
            "regression needs numbers, but the target \"{}\" has {:.60}", column.name,
            JsonString(column.first_word));
    Require(near_miss.empty() || distinct <= kMostNumberedClasses,
            "the target \"{}\": {}; or for classes, give --task=classification", column.name,
            near_miss);
    Require(
        distinct <= kMostNumberedClasses || distinct <= rows / 2,
        "the target \"{}\" has {} different values in {} rows, too many for classes; if they are, "
        "give --task=classification",
        column.name, distinct, rows);
    return choose(ColumnKind::kCategory,
                  near_miss.empty() ? "since it has words" : "since it has words; " + near_miss);
  }
  if (task == TableOptions::Task::kRegression) return choose(ColumnKind::kNumber, "as asked");
  Require(distinct != 3 || !counts.contains("None"),
          "the target \"{}\" has two numbers and \"None\"; leave a missing target empty, or to "
          "make it a class, give --task=classification",
          column.name);
  if (const std::string dots = DescribeThousandsDots(column); !dots.empty())
    return choose(ColumnKind::kNumber, "since it has numbers; " + dots);
  if (distinct == 2) return choose(ColumnKind::kCategory, "since it has two values");
  if (distinct > kMostNumberedClasses || WholeNumbersOf(column, options).empty())
    return choose(ColumnKind::kNumber, "since it has numbers");
  // Counts and ratings have rare values at their ends, and numbered classes seldom do.
  const auto [rarest, commonest] =
      std::ranges::minmax_element(counts, {}, [](const auto& count) { return count.second; });
  const bool are_classes = EndsInWord(column.name, {"category", "class", "cluster", "digit",
                                                    "label", "species", "type"}) ||
                           (2 * rarest->second > commonest->second && rarest->second >= 5);
  ColumnChoice choice = are_classes ? choose(ColumnKind::kCategory,
                                             "since its few whole numbers look like codes; if they "
                                             "are amounts, give --task=regression")
                                    : choose(ColumnKind::kNumber,
                                             "since its few whole numbers look like amounts; if "
                                             "they are codes, give --task=classification");
  choice.is_doubtful = true;
  return choice;
}

// Sorts the rows by the column, and compares how much neighbours' targets then differ with how much
// they do in a random order.
bool GivesTargetAway(const ColumnProfile& column, ColumnKind kind, const ColumnProfile& target,
                     ColumnKind target_kind, const DataConfig& options) {
  constexpr double kLeastErrorLeft = 0.02;
  const std::vector<double> ranks = RanksOf(column, kind, options);
  const std::vector<double> targets = RanksOf(target, target_kind, options);
  std::vector<int64_t> order;
  OrderSamples(std::ssize(ranks), RandomKey(0, "rows"), order);
  const auto error = [&] {
    double sum = 0;
    for (size_t i = 1; i < order.size(); ++i) {
      const double difference = targets[order[i]] - targets[order[i - 1]];
      sum +=
          target_kind == ColumnKind::kNumber ? difference * difference : (difference == 0 ? 0 : 1);
    }
    return sum;
  };
  const double at_random = error();
  std::ranges::stable_sort(order, {}, [&](int64_t row) { return ranks[row]; });
  // Even a perfect column has to pass from each class to the next.
  const auto classes = static_cast<double>(std::set(targets.begin(), targets.end()).size());
  const double unavoidable = target_kind == ColumnKind::kNumber ? 0 : classes - 1;
  return order.size() >= 30 && error() - unavoidable < kLeastErrorLeft * (at_random - unavoidable);
}

}  // namespace paddle_lite
