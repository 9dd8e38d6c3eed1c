#include "paddle_lite/data/rows/json_fields.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

void RowShape::Add(ColumnRef& column) {
  if (column.position > 0) {
    column.name = std::to_string(std::exchange(column.position, 0));
    has_positions_ = true;
  }
  if (!column.is_verbatim && std::ranges::count(columns_, column.name, &ColumnRef::name) == 0)
    columns_.push_back(column);
}

nlohmann::json RowShape::AsObject(nlohmann::json row) const {
  if (row.is_object()) return row;
  Require(!row.is_null(), "expected a row of JSON, got null");
  nlohmann::json object = nlohmann::json::object();
  if (columns_.empty()) return object;
  if (row.is_array() && has_positions_) {
    for (size_t i = 0; i < row.size(); ++i) object[std::to_string(i + 1)] = std::move(row[i]);
    return object;
  }
  if (row.is_array() && columns_.size() == 2 && columns_[1].is_optional &&
      columns_[1].keeps_spaces) {
    Require(row.size() <= 2, "expected a text or a pair of texts, got a list of {}", row.size());
    for (size_t i = 0; i < row.size(); ++i) object[columns_[i].name] = std::move(row[i]);
    return object;
  }
  std::vector<std::string> required;
  for (const ColumnRef& column : columns_) {
    if (!column.is_optional) required.push_back(column.name);
  }
  if (required.size() != 1) {
    Fail("expected an object with the {} columns {:.200}, got {}", required.size(),
         nlohmann::json(required).dump(), row.type_name());
  }
  object[required[0]] = std::move(row);
  return object;
}

void JsonFields::Assign(const nlohmann::json& row, std::string_view text) {
  Require(row.is_object(), "expected a JSON object for each row, got {}", row.type_name());
  row_ = &row;
  text_ = text;
  keys_.Clear();
  values_.clear();
  for (const auto& [key, value] : row.get_ref<const nlohmann::json::object_t&>()) {
    keys_.Add(key);
    values_.push_back(&value);
  }
}

void JsonFields::Read(std::span<const ColumnRef> columns, std::vector<std::string>& fields) {
  fields.assign(columns.size(), "");
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<size_t> key = FindKey(columns[i]);
    if (!key) continue;
    if (columns[i].is_json && values_[*key]->is_structured()) {
      fields[i] = AsWritten(*key);
    } else {
      AppendValue(*values_[*key], columns[i], 0, fields[i]);
    }
  }
}

std::string JsonFields::AsWritten(size_t key) const {
  std::string_view written;
  if (Trim(text_).starts_with('{')) {
    const std::string& name = std::next(row_->begin(), static_cast<std::ptrdiff_t>(key)).key();
    for (const auto& [each, value] : MembersAsWritten(text_)) {
      if (each == name) written = value;  // The last one counts, as it does for the parser.
    }
  }
  return written.empty() ? values_[key]->dump() : std::string(written);
}

std::optional<size_t> JsonFields::FindKey(const ColumnRef& column) {
  if (column.IsOptionalAmong(keys_))
    return column.position > 0 ? std::nullopt : keys_.Find(column.name);
  if (column.position > 0) Fail("JSON has no {}; choose its columns by name", column.Describe());
  return keys_.At(column.NameAmong(keys_));
}

// Nested lists are flattened.
void JsonFields::AppendValue(const nlohmann::json& value, const ColumnRef& column, int depth,
                             std::string& field) const {
  constexpr int kMaxDepth = 8;
  if (column.is_verbatim && !value.is_string()) return;  // The file's reader has its text.
  if (column.takes_no_list && value.is_structured()) {
    Fail(
        "{}: expected text, got an {}; write a record as a string of JSON, and a conversation as "
        "\"messages\"",
        column.Describe(), value.type_name());
  }
  if (value.is_object()) {
    Fail(
        "{}: expected text, a number or a list, got an object; from pandas, save with "
        "to_json(orient=\"records\")",
        column.Describe());
  }
  if (depth > kMaxDepth)
    Fail("{}: lists may be nested at most {} deep", column.Describe(), kMaxDepth);
  if (value.is_array()) {
    for (const nlohmann::json& item : value) AppendValue(item, column, depth + 1, field);
    return;
  }
  if (depth > 0 && value.is_null()) Fail("{}: expected a list without null", column.Describe());
  if (depth > 0 && !column.JoinsLists()) field += kListMark;
  if (column.JoinsLists() && !field.empty()) field += ' ';  // A list of words becomes one text.
  if (value.is_string()) {
    const std::string_view text = value.get_ref<const std::string&>();
    if (text.find('\0') != std::string::npos)
      Fail("{}: expected text without NUL characters", column.Describe());
    field += column.keeps_spaces ? text : Trim(text);
    if (column.marks_empty && depth == 0 && field.empty()) field = kEmptyMark;
  } else if (!value.is_null()) {
    std::string number = value.dump();
    if (column.type != CellType::kText) {
      MarkAsExact(number);
    } else if (decimal_comma_) {
      std::ranges::replace(number, '.', ',');  // As the training data had it.
    }
    field += number;
  }
}

}  // namespace paddle_lite
