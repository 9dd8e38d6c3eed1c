#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/name_key.h"
#include "paddle_lite/text/word_splitter.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// A time is a date, or a plain number such as a year or a step.
enum class CellType : uint8_t { kText, kNumber, kDate, kTime };

enum class MarkRole : uint8_t { kUnseen, kDecimal, kThousands };

// What a model remembers of how its training data wrote a column of numbers or dates. It settles
// cells such as "1,234" and "03/04/2025" in data that is too short to settle them itself.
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

// Readers pass a JSON list, or a line's `__label__` words, as one field with this character before
// each item.
inline constexpr char kListMark = '\x1f';

// A column that is copied verbatim gives a JSON value other than a string as its JSON text, after
// this character. No file's text can have it.
inline constexpr char kJsonMark = '\0';

// The field of a column that is present but empty, if the column `marks_empty`.
inline constexpr std::string_view kEmptyMark = {&kListMark, 1};

// A verbatim field as an encoder would have read it.
inline std::string_view WithoutJsonMark(std::string_view field) {
  if (!field.starts_with(kJsonMark)) return field;
  return field.substr(1) == "null" ? "" : field.substr(1);
}

// The steps of a week at which a series has rows, in ascending order from Monday's midnight. It is
// empty for a series that is never closed.
using WeeklyCalendar = std::vector<int32_t>;

// The distance between neighbouring rows of a time series.
struct SeriesStep {
  enum class Unit : uint8_t { kUnknown, kNumber, kSecond, kBusinessDay, kMonth };

  Unit unit = Unit::kUnknown;
  double size = 0;
  std::vector<WeeklyCalendar> calendars = {};  // The commonest first. None if nothing ever closes.
};

// Which steps of a time series a column's field lists: `past` up to the present one, and then
// `future`. Only a column that is known ahead has both.
struct SeriesWindow {
  int past = 0;
  int future = 0;
  bool is_known_ahead = false;
  const SeriesStep* trained_step = nullptr;     // The encoder's, which learning or loading sets.
  NameRules name_rules = NameRules::kFoldCase;  // For the names of series.
  // If the column has words, their keys. A step's value is then an index of these, or -1.
  std::vector<std::string> words = {};
  // If set, a host gives the column under this name. A target needs its past only for its scale.
  std::string input = {};
  bool names_series = false;  // Whether it is a column in which a host may name a sample's series.

  int steps() const { return past + future; }
};

// How a language model's running text is cut into samples.
struct Windows {
  int tokens = 0;  // The length of a window, or 0 if the column is not running text.
  TokensConfig::Unit unit = TokensConfig::CHARACTERS;
  bool shifted = false;  // Whether each window starts one token later, to serve as the target.
  const WordRules* rules = &kLatestWordRules;  // The encoder's, which loading a model may change.
};

// A column that a data layer reads.
struct ColumnRef {
  std::string name;
  int position = 0;  // Counted from 1, or 0 to find the column by name.
  // In the LINES format, a label column gets the `__label__` words, and another column the text.
  bool is_label = false;
  Windows windows = {};
  // In a folder of images, an image column gets the file's path, and another column its class.
  bool is_image = false;
  // If a file or a host's inputs lack the column, its fields are empty and there is no error.
  bool is_optional = false;
  // Whether white space at the ends of a JSON string, a quoted CSV field or a host's text is kept.
  // To a subword tokenizer it is part of the text.
  bool keeps_spaces = false;
  // Whether the field is JSON text. A JSON file then gives any value, objects included.
  bool is_json = false;
  // Whether a JSON list is an error, where it would otherwise be joined into one text.
  bool takes_no_list = false;
  // The name of a column that can stand in for this one. Where that is present, this is optional.
  std::string_view alternative = {};
  SeriesWindow series = {};
  bool is_verbatim = false;  // See kJsonMark.
  bool keeps_lists =
      false;  // Whether a list stays one even with keeps_spaces, which otherwise joins it.
  // Whether a line of plain text is given as it stands, indent included, since offsets count in it.
  bool takes_whole_line = false;
  bool is_tags = false;  // Whether it has a label for each word, as a CoNLL file does.
  // Unless it is text, a CellReader puts each field in its plain form before an encoder sees it.
  CellType type = CellType::kText;
  bool needs_value = false;    // Whether a file's row is left out if its cell is a stray.
  bool may_be_absent = false;  // Whether a JSON row may lack it, whatever the other columns are.
  Notation trained = {};
  bool marks_empty = false;  // Whether an empty text differs from an absent one; see kEmptyMark.
  // The config's `missing` and `units`, for inputs that come without reading options. May be null.
  std::shared_ptr<const DataConfig> words_in_cells = nullptr;
  // A second name, under which the column is read from a table that lacks the first.
  std::string_view other_name = {};

  bool JoinsLists() const { return keeps_spaces && !keeps_lists; }
  bool IsSameAs(const ColumnRef& other) const {
    return name == other.name && position == other.position && is_label == other.is_label &&
           windows.tokens == other.windows.tokens;
  }
  // Whether a table with these names, a NameIndex, may lack the column.
  bool IsOptionalAmong(auto& names) const {
    return is_optional || (!alternative.empty() && names.Contains(alternative));
  }
  // The name that it goes by in such a table.
  std::string_view NameAmong(auto& names) const {
    const bool takes_other =
        !other_name.empty() && !names.Contains(name) && names.Contains(other_name);
    return takes_other ? other_name : name;
  }
  // For messages: `column "text"` or `column 3`.
  std::string Describe() const {
    return position > 0 ? "column " + std::to_string(position) : "column \"" + name + '"';
  }
};

// Whether the columns may go by their other names, which they may not if two would then be one.
bool AreOtherNamesDistinct(const auto& columns) {
  const ColumnRef* first = nullptr;
  for (const ColumnRef& column : columns) {
    if (column.other_name.empty()) continue;
    if (first != nullptr && first->name != column.name) return false;
    first = &column;
  }
  return true;
}

}  // namespace paddle_lite
