#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/data/rows/column_ref.h"
#include "paddle_lite/data/rows/name_index.h"

namespace paddle_lite {

// Says what a host's row means if it is not an object. A bare value is the one column that is
// required. A list has the columns that go by position, or else is a text and its pair.
class RowShape {
 public:
  // Renames a column that has a position to that number, by which a row then gives it.
  void Add(ColumnRef& column);
  nlohmann::json AsObject(nlohmann::json row) const;

 private:
  std::vector<ColumnRef> columns_;  // One for each name.
  bool has_positions_ = false;
};

// Presents the values of a JSON object as the text fields that encoders read.
class JsonFields {
 public:
  explicit JsonFields(bool decimal_comma = false) : decimal_comma_(decimal_comma) {}

  // It views both until the next call. `text` is what the row was parsed from. If that is an
  // object, a column of JSON gets its value from there, with the keys in their order.
  void Assign(const nlohmann::json& row, std::string_view text);
  bool Has(std::string_view key) { return keys_.Contains(key); }
  // Sets one field for each column.
  void Read(std::span<const ColumnRef> columns, std::vector<std::string>& fields);

 private:
  std::optional<size_t> FindKey(const ColumnRef& column);
  std::string AsWritten(size_t key) const;
  void AppendValue(const nlohmann::json& value, const ColumnRef& column, int depth,
                   std::string& field) const;

  bool decimal_comma_;
  const nlohmann::json* row_ = nullptr;
  std::string_view text_;
  NameIndex keys_;
  std::vector<const nlohmann::json*> values_;  // In the order of `keys_`.
};

}  // namespace paddle_lite
