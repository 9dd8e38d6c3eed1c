#include "paddle_lite/search/store/field_filter.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <variant>

#include "base/check.h"
#include "base/json.h"
#include "base/suggestion.h"
#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/dates.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/search/store/store_file.h"

namespace paddle_lite {
namespace {

// A CSV file has only texts, so a text is also indexed as what it spells. Files hold these numbers.
enum class FieldKind : uint8_t {
  kText = 0,
  kNumber = 1,
  kNumeral = 2,    // A text that spells a number.
  kDate = 3,       // In seconds since 1970.
  kAmbiguous = 4,  // A text such as "1,234" or "03/04/2025", which no range can judge.
};

using FieldValue = std::variant<int64_t, double, std::string>;

// A larger integer than int64 holds is most likely an id, which a double would confuse with others.
bool IsComparedAsNumber(const Json& value) {
  return value.is_number() && (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX);
}

FieldValue NumberOfJson(const Json& number) {
  if (number.is_number_integer() && IsComparedAsNumber(number)) return number.get<int64_t>();
  return number.get<double>();
}

// Spreadsheets write true as TRUE, and macOS decomposes accents.
std::string ComparedText(const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (text == "TRUE" || text == "True" || text == "FALSE" || text == "False") return FoldCase(text);
  std::string normal;
  Normalize(text, {}, normal);
  return normal;
}

// What a text means besides itself.
struct Spelled {
  explicit Spelled(std::string_view text) {
    constexpr size_t kLongest = 64;
    text = Trim(text);
    if (text.size() > kLongest || text.find_first_of("0123456789") == std::string_view::npos)
      return;
    if (const std::optional<int64_t> integer = ParseExactly<int64_t>(text)) {
      number = *integer;
    } else if (text.find_first_not_of("0123456789") == std::string_view::npos) {
      return;  // See IsComparedAsNumber.
    } else if (const WrittenNumber written = ScanNumber(text); written.is_number()) {
      // "1.234" is taken as programs write it.
      is_ambiguous = written.is_ambiguous() && written.has_comma;
      if (!is_ambiguous && written.unit.empty())
        number = written.with_point.value_or(written.with_comma.value_or(0));
    }
    for (const std::optional<DateTime>& reading : ScanDate(text).in_order) {
      if (!reading) continue;
      is_ambiguous = is_ambiguous || (date && date->seconds() != reading->seconds());
      date = reading;
    }
    if (is_ambiguous) date.reset();
  }

  std::optional<FieldValue> number;
  std::optional<DateTime> date;
  bool is_ambiguous = false;
};

// Calls body(name, value). An object's members get names with dots, and each item of a list is a
// value of its field.
template <typename Body>
void ForEachFieldValue(const std::string& name, const Json& value, const Body& body) {
  constexpr size_t kLongestName = 256;  // The index has a copy for each value.
  Require(name.size() <= kLongestName,
          "expected a field's name of at most {} bytes, got \"{:.60}...\"", kLongestName, name);
  if (value.is_object()) {
    for (const auto& [member, inner] : value.get_ref<const Json::object_t&>())
      ForEachFieldValue((name.empty() ? "" : name + '.') + LooseForm(member), inner, body);
  } else if (value.is_array()) {
    for (const Json& item : value) ForEachFieldValue(name, item, body);
  } else if (!value.is_null()) {
    body(name, value);
  }
}

void AddFieldValue(Database& database, int64_t document, const std::string& name,
                   const Json& value) {
  const auto add = [&](FieldKind kind, const FieldValue& indexed) {
    std::visit(
        [&](const auto& each) {
          database.Run("INSERT OR IGNORE INTO fields VALUES(?, ?, ?, ?)", name,
                       static_cast<int>(kind), each, document);
        },
        indexed);
  };
  if (IsComparedAsNumber(value)) return add(FieldKind::kNumber, NumberOfJson(value));
  const std::string text = ComparedText(value);
  add(FieldKind::kText, text);
  const Spelled spelled(text);
  if (spelled.number) add(FieldKind::kNumeral, *spelled.number);
  if (spelled.date) add(FieldKind::kDate, spelled.date->seconds());
  if (spelled.is_ambiguous) add(FieldKind::kAmbiguous, text);
}

// One end of a range.
struct FieldBound {
  FieldValue value;
  bool is_included = true;
};

// Marks the documents whose field meets one condition.
class FieldMatcher {
 public:
  FieldMatcher(Database& database, const std::string& field, size_t documents)
      : database_(database), field_(field), name_(LooseForm(field)), has_(documents) {}

  const std::vector<bool>& has() const { return has_; }

  void MarkEqual(const Json& value) {
    if (value.is_array()) {
      for (const Json& item : value) MarkEqual(item);
      return;
    }
    Require(value.is_primitive() && !value.is_null(),
            "where: \"{}\": expected a text, a number, true or false, got {}", field_,
            value.type_name());
    if (name_ == "id") {
      return Mark(database_.Query("SELECT number FROM documents WHERE id = ?",
                                  value.is_string() ? value.get<std::string>() : value.dump()));
    }
    const auto mark = [&](FieldKind kind, const FieldValue& only) {
      if (marked_.emplace(kind, only).second) Mark(kind, {only}, {only});
    };
    if (IsComparedAsNumber(value)) {
      mark(FieldKind::kNumber, NumberOfJson(value));
      return mark(FieldKind::kNumeral, NumberOfJson(value));
    }
    const std::string text = ComparedText(value);
    mark(FieldKind::kText, text);
    // "007" is not the text "7", nor the number.
    if (const auto integer = ParseExactly<int64_t>(text);
        integer && std::to_string(*integer) == text)
      mark(FieldKind::kNumber, *integer);
    if (const Spelled spelled(text); spelled.date && !spelled.number)
      mark(FieldKind::kDate, spelled.date->seconds());
  }

  // Either may be null, and each is an operator's name and its value.
  void MarkRange(const std::pair<std::string, Json>* low,
                 const std::pair<std::string, Json>* high) {
    Require(name_ != "id", "where: an id can only be equal to a text, or one of a list");
    const auto read = [&](const auto* given) {
      return given == nullptr ? std::nullopt
                              : std::optional(ReadBound(given->first, given->second));
    };
    const auto lower = read(low);
    const auto upper = read(high);
    const FieldKind kind = (lower ? lower : upper).value().first;
    Require(!lower || !upper || lower->first == upper->first,
            "where: \"{}\": expected both ends to be numbers, dates or texts", field_);
    Require(kind != FieldKind::kText || !AnyValue(FieldKind::kDate),
            R"(where: "{}": the field has dates, so expected a date such as 2025-04-03)", field_);
    if (kind != FieldKind::kText) RequireComparableValues(kind);
    // In SQLite's order, all numbers come before all texts.
    const FieldBound from = lower ? lower->second : FieldBound{-double{INFINITY}};
    const FieldBound to = upper ? upper->second : FieldBound{std::string("\xFF")};
    Mark(kind, from, to);
    if (kind == FieldKind::kNumber) Mark(FieldKind::kNumeral, from, to);
  }

 private:
  std::pair<FieldKind, FieldBound> ReadBound(const std::string& comparison,
                                             const Json& value) const {
    const bool is_included = comparison.ends_with('e');
    if (value.is_number()) return {FieldKind::kNumber, {NumberOfJson(value), is_included}};
    Require(value.is_string(),
            "where: \"{}\": expected a number, a date or a text after {}, got {}", field_,
            comparison, value.type_name());
    const std::string text = ComparedText(value);
    const Spelled spelled(text);
    if (spelled.number) return {FieldKind::kNumber, {*spelled.number, is_included}};
    constexpr size_t kShortestDay = 8;
    Require(!spelled.is_ambiguous && (!spelled.date || text.size() >= kShortestDay),
            "where: \"{}\": \"{}\" is not one number or one day; write it as 1234.5 or 2025-04-03",
            field_, text);
    if (!spelled.date) return {FieldKind::kText, {text, is_included}};
    // A day without a time lasts until the next one begins.
    if (!spelled.date->has_time && (comparison == "gt" || comparison == "lte"))
      return {FieldKind::kDate, {spelled.date->seconds() + kSecondsInDay, !is_included}};
    return {FieldKind::kDate, {spelled.date->seconds(), is_included}};
  }

  std::optional<std::string> AnyValue(FieldKind kind) const {
    Cursor row =
        database_.Query("SELECT value FROM fields WHERE name = ? AND kind = ? AND value != ''",
                        name_, static_cast<int>(kind));
    return row.Next() ? std::optional<std::string>(row.Text(0)) : std::nullopt;
  }

  // Otherwise a range would leave documents out without a word.
  void RequireComparableValues(FieldKind kind) const {
    const char* advice = "for a range, write the field's values as 1234.5 or 2025-04-03";
    if (const auto value = AnyValue(FieldKind::kAmbiguous))
      Fail(R"(where: "{}": a document has "{}", which could be read in several ways; {})", field_,
           *value, advice);
    if (AnyValue(kind) || (kind == FieldKind::kNumber && AnyValue(FieldKind::kNumeral))) return;
    for (const FieldKind other : {FieldKind::kText, FieldKind::kNumber}) {
      if (const auto value = AnyValue(other))
        Fail(R"(where: "{}": expected {}, but the documents have only values such as "{:.60}"; {})",
             field_, kind == FieldKind::kDate ? "dates" : "numbers", *value, advice);
    }
  }

  void Mark(FieldKind kind, const FieldBound& from, const FieldBound& to) {
    std::visit(
        [&](const auto& low, const auto& high) {
          Mark(database_.Query(
              "SELECT document FROM fields WHERE name = ?1 AND kind = ?2 AND value BETWEEN ?3 AND "
              "?4 "
              "AND (?5 OR value > ?3) AND (?6 OR value < ?4)",
              name_, static_cast<int>(kind), low, high, from.is_included, to.is_included));
        },
        from.value, to.value);
  }

  void Mark(Cursor documents) {
    while (documents.Next()) {
      const auto document = static_cast<size_t>(documents.Integer(0));
      RequireSoundStore(document < has_.size(), database_);
      has_[document] = true;
    }
  }

  Database& database_;
  std::string field_;
  std::string name_;
  std::vector<bool> has_;
  std::set<std::pair<FieldKind, FieldValue>> marked_;  // A list may repeat a value.
};

class DocumentFilter {
 public:
  explicit DocumentFilter(Database& database) : database_(database) {
    const int64_t last = database.Find("SELECT max(number) FROM documents").value_or(0);
    RequireSoundStore(last >= 0 && last <= UINT32_MAX, database);
    result_.has.assign(last + 1, true);
  }

  void Apply(const std::string& field, const Json& condition) {
    NoteIfUnknown(field);
    if (!condition.is_object()) return KeepEqual(field, condition);
    Require(!condition.empty(), "where: \"{}\": expected a condition, got {{}}", field);
    std::optional<std::pair<std::string, Json>> low;
    std::optional<std::pair<std::string, Json>> high;
    for (const auto& [written, value] : condition.get_ref<const Json::object_t&>()) {
      const std::string name = FoldCase(written.substr(written.starts_with('$') ? 1 : 0));
      if (name == "eq" || name == "in") {
        KeepEqual(field, value);
        continue;
      }
      Require(name == "gt" || name == "gte" || name == "lt" || name == "lte",
              "where: \"{0}\": expected eq, in, gt, gte, lt or lte, got \"{1}\"; a field inside "
              "another is written \"{0}.{1}\"",
              field, written);
      auto& bound = name[0] == 'g' ? low : high;
      Require(!bound, "where: \"{}\": a range has one lower and one upper end", field);
      bound.emplace(name, value);
    }
    if (!low && !high) return;
    FieldMatcher matcher(database_, field, result_.has.size());
    matcher.MarkRange(low ? &*low : nullptr, high ? &*high : nullptr);
    Keep(matcher);
  }

  FilteredDocuments Finish() {
    result_.count = std::count(result_.has.begin(), result_.has.end(), true);
    return std::move(result_);
  }

 private:
  void KeepEqual(const std::string& field, const Json& value) {
    FieldMatcher matcher(database_, field, result_.has.size());
    matcher.MarkEqual(value);
    Keep(matcher);
  }

  void Keep(const FieldMatcher& matcher) {
    for (size_t i = 0; i < result_.has.size(); ++i)
      result_.has[i] = result_.has[i] && matcher.has()[i];
  }

  void NoteIfUnknown(const std::string& field) {
    constexpr size_t kMostNames = 100;
    Require(!field.starts_with('$'),
            "where: expected the name of a field, got \"{}\"; all the "
            "conditions have to hold, and a list gives several values of which one has to",
            field);
    const std::string name = LooseForm(field);
    if (name == "id" || database_.Find("SELECT 1 FROM fields WHERE name = ?", name)) return;
    std::vector<std::string> names = {""};
    while (names.size() < kMostNames) {
      Cursor next =
          database_.Query("SELECT name FROM fields WHERE name > ? ORDER BY name", names.back());
      if (!next.Next()) break;
      names.emplace_back(next.Text(0));
    }
    names[0] = "id";
    result_.notices.push_back(
        fmt::format("where: no document has the field \"{:.100}\"{}", field, Suggest(name, names)));
  }

  Database& database_;
  FilteredDocuments result_;
};

}  // namespace

void CheckFields(std::string_view fields) {
  ForEachFieldValue("", ParseJson(fields, "fields"),
                    [](const std::string& /*name*/, const Json& /*value*/) {});
}

void AddFields(Database& database, int64_t document, std::string_view fields) {
  ForEachFieldValue("", ParseJson(fields), [&](const std::string& name, const Json& value) {
    AddFieldValue(database, document, name, value);
  });
}

void RemoveFields(Database& database, int64_t document) {
  database.Run("DELETE FROM fields WHERE document = ?", document);
}

FilteredDocuments FilterDocuments(Database& database, std::string_view where) {
  constexpr size_t kMostConditions = 64;
  const Json conditions = ParseJson(where, "where");
  Require(conditions.is_object(),
          R"(where: expected an object such as {{"lang": "en"}}, got {:.60})", where);
  Require(conditions.size() <= kMostConditions, "where: expected at most {} fields, got {}",
          kMostConditions, conditions.size());
  DocumentFilter filter(database);
  for (const auto& [field, condition] : conditions.get_ref<const Json::object_t&>())
    filter.Apply(field, condition);
  return filter.Finish();
}

}  // namespace paddle_lite
