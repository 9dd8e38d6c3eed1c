#include "paddle_lite/tasks/drafting/column_choice.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "paddle_lite/data/cells/missing_values.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

// The sample's numbers in ascending order, or none unless all are whole.
std::vector<double> WholeNumbersOf(const ColumnProfile& column) {
  std::vector<double> numbers;
  for (const std::string& value : column.sample) {
    const std::optional<double> number = ParseExactly<double>(value);
    if (!number || std::isnan(*number)) continue;
    if (*number != std::trunc(*number)) return {};
    numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

bool IsNamedLikeClasses(std::string_view name) {
  return EndsInWord(name, {"category", "categories", "class", "classes", "cluster", "code", "digit",
                           "genre", "group", "id", "idx", "intent", "kind", "label", "labels",
                           "segment", "species", "topic", "type"}) ||
         (WordsOfName(name).size() == 2 && EndsInWord(name, {"index", "no", "num", "number"}) &&
          EndsInWord(WordsOfName(name)[0], {"category", "class", "cluster", "label"}));
}

double MeanWordCount(const ColumnProfile& column) {
  double words = 0;
  double values = 0;
  for (const std::string& value : column.sample) {
    if (IsMissingValue(value)) continue;
    ++values;
    words += static_cast<double>(1 + std::ranges::count(value, ' '));
    for (size_t at = 0; at + 1 < value.size(); ++at) {
      const auto lead = static_cast<unsigned char>(value[at]);
      const int block = lead << 8 | static_cast<unsigned char>(value[at + 1]);
      // Chinese and Japanese have no spaces, and about two characters in a word. Thai, Lao,
      // Tibetan, Burmese and Khmer have about four. The first two bytes of a character tell its
      // script.
      if (lead >= 0xE3 && lead <= 0xE9) words += 0.5;
      if ((block >= 0xE0B8 && block <= 0xE182) || block == 0xE19E || block == 0xE19F) words += 0.25;
    }
  }
  return values == 0 ? 0 : words / values;
}

// Whether values that differ from each other are made of words that recur, as paths and short
// phrases are. The pieces of an id are unique, or else the same in every row.
bool SharesWords(const ColumnProfile& column) {
  constexpr int64_t kLeastUses = 5;
  const auto rows = std::ssize(column.sample);
  TextConfig config;
  config.set_punctuation(false);
  std::map<std::string, int64_t, std::less<>> uses;
  for (const std::string& value : column.sample) {
    if (!IsValidUtf8(value)) continue;  // The sample has cut it inside a character.
    ForEachToken(value, config, kLatestWordRules, [&](std::string_view word) {
      if (word.find_first_of("0123456789") == std::string_view::npos) ++uses[std::string(word)];
    });
  }
  int64_t shared = 0;
  for (const auto& [word, count] : uses)
    shared += count >= kLeastUses && 10 * count < 9 * rows ? count : 0;
  return 2 * shared >= 3 * rows;
}

ColumnChoice ChooseForNumbers(const ColumnProfile& column, int64_t rows, int64_t distinct) {
  const std::vector<double> whole = WholeNumbersOf(column);
  if (whole.empty() || EndsInWord(column.name, {"year"})) return {ColumnKind::kNumber, "numbers"};
  const bool are_all_different =
      std::ranges::adjacent_find(whole) == whole.end() && 2 * whole.size() > column.sample.size();
  const bool is_named_id = EndsInWord(column.name, {"id", "key", "uuid"});
  // A measurement may fill a range without a repeat too, but not in the order of the rows.
  const bool may_count_rows =
      rows >= 50 && whole.back() - whole.front() < 1.5 * static_cast<double>(rows) &&
      (column.is_sorted || column.name.starts_with("Unnamed") ||
       EndsInWord(column.name, {"#", "idx", "index", "no", "nr", "number", "row"}));
  if (are_all_different && (is_named_id || may_count_rows || column.has_codes()))
    return {ColumnKind::kLeftOut,
            "it numbers the rows, as an id does; to use it, add it to a `binned` block"};
  if (is_named_id)
    return {ColumnKind::kCategory, fmt::format("{} values, and named like an id", distinct)};
  if (column.has_codes())
    return {ColumnKind::kCategory, fmt::format("{} codes, some with leading zeros", distinct)};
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
  if (variety > 0.5 && SharesWords(column))
    return {ColumnKind::kText, "varied values that have words in common"};
  if (variety > 0.9)
    return {ColumnKind::kLeftOut, "nearly every row has its own value, as an id has"};
  return {ColumnKind::kCategory, fmt::format("{} values", distinct)};
}

// Empty unless the column seems meant to hold numbers or dates.
std::string DescribeNearMiss(const ColumnProfile& column) {
  const int64_t readable = std::max(column.numbers.count, column.dates.count);
  if (column.type != CellType::kText || readable == 0 || readable < column.filled * 8 / 10)
    return "";
  return fmt::format(
      "it looks like {}, but {} cells are none, such as {:.60}; if they stand for no value, list "
      "them in {}",
      column.dates.count > column.numbers.count ? "dates" : "numbers", column.filled - readable,
      JsonString(column.first_word), ReadingOption("missing: [...]"));
}

}  // namespace

ColumnChoice ChooseForInput(const ColumnProfile& column, int64_t rows) {
  const auto distinct = static_cast<int64_t>(column.CountDistinct());
  if (column.filled == 0 && distinct == 1) return {ColumnKind::kLeftOut, "it has no values"};
  if (distinct == 1) return {ColumnKind::kLeftOut, "it is constant"};
  if (column.has_list) return {ColumnKind::kText, "lists, whose items are read as words"};
  ColumnChoice choice;
  if (column.type == CellType::kNumber) {
    choice = ChooseForNumbers(column, rows, distinct);
  } else if (column.type == CellType::kDate) {
    choice = {ColumnKind::kDate, "dates"};
  } else {
    choice = ChooseForWords(column, distinct);
    const std::string near_miss = DescribeNearMiss(column);
    choice.is_doubtful = !near_miss.empty() && distinct > 10;
    if (choice.is_doubtful) choice.reason += "; " + near_miss;
  }
  choice.distinct = distinct;
  return choice;
}

ColumnChoice ChooseForTarget(const ColumnProfile& column, const schema::Drafting& options) {
  constexpr int64_t kMostNumberedClasses = 30;
  std::map<std::string_view, int64_t> counts;
  for (const std::string& value : column.sample) ++counts[value];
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
  if (options.has_task() && options.task() == schema::Drafting::CLASSIFICATION)
    return choose(ColumnKind::kCategory, "as asked");
  const bool has_many_placeholders =
      column.type == CellType::kNumber && column.placeholders > 0 &&
      !AreStrays(column.placeholders, column.filled + column.placeholders);
  Require(
      !has_many_placeholders,
      "the target \"{}\" has {} cells such as {:.60} among its numbers; to leave their rows out, "
      "list them in {}, or for classes, give --task=classification",
      column.name, column.placeholders,
      JsonString(column.words.empty() ? "" : column.words.begin()->first),
      ReadingOption("missing: [...]"));
  if (column.type != CellType::kNumber) {
    const std::string near_miss = DescribeNearMiss(column);
    Require(!options.has_task(), "regression needs numbers, but the target \"{}\" has {:.60}",
            column.name,
            JsonString(column.first_word.empty() ? column.sample[0] : column.first_word));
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
  if (options.has_task()) return choose(ColumnKind::kNumber, "as asked");
  Require(distinct != 3 || !counts.contains("None"),
          "the target \"{}\" has two numbers and \"None\"; leave a missing target empty, or to "
          "make it a class, give --task=classification",
          column.name);
  if (distinct == 2) return choose(ColumnKind::kCategory, "since it has two values");
  const bool are_whole = !WholeNumbersOf(column).empty();
  if (are_whole && (column.has_codes() || IsNamedLikeClasses(column.name))) {
    return choose(
        ColumnKind::kCategory,
        fmt::format("since its whole numbers {}; if they are amounts, give --task=regression",
                    column.has_codes() ? "have leading zeros" : "are named like classes"));
  }
  if (distinct > kMostNumberedClasses || !are_whole)
    return choose(ColumnKind::kNumber, "since it has numbers");
  // Counts and ratings have rare values at their ends, and numbered classes seldom do.
  const auto [rarest, commonest] =
      std::ranges::minmax_element(counts, {}, [](const auto& count) { return count.second; });
  const bool are_classes = 2 * rarest->second > commonest->second && rarest->second >= 5;
  ColumnChoice choice = are_classes ? choose(ColumnKind::kCategory,
                                             "since its few whole numbers look like codes; if they "
                                             "are amounts, give --task=regression")
                                    : choose(ColumnKind::kNumber,
                                             "since its few whole numbers look like amounts; if "
                                             "they are codes, give --task=classification");
  choice.is_doubtful = true;
  return choice;
}

}  // namespace paddle_lite
