#include "paddle_lite/batching/input_index.h"

#include <algorithm>
#include <variant>

#include "base/check.h"

namespace paddle_lite {

void InputIndex::Assign(std::span<const Input> inputs) {
  named_.clear();
  tables_.clear();
  for (const Input& input : inputs) {
    const Rows* table = std::get_if<Rows>(&input.values.view());
    if (table == nullptr) {
      named_.push_back(&input);
      continue;
    }
    if (headers_.size() == tables_.size()) headers_.emplace_back();
    NameIndex& header = headers_[tables_.size()];
    header.Clear();
    for (const std::string& name : table->header) header.Add(name);
    tables_.push_back(&input.values);
  }
  std::ranges::sort(named_, {}, &Input::name);
}

const Input* InputIndex::Find(std::string_view name) const {
  const auto found = std::ranges::equal_range(named_, name, {}, &Input::name);
  Require(found.size() <= 1, "two inputs are called \"{}\"", name);
  return found.empty() ? nullptr : found.front();
}

std::optional<InputIndex::TableColumn> InputIndex::FindInRows(const ColumnRef& column) {
  for (size_t i = 0; i < tables_.size(); ++i) {
    if (column.position > 0)
      return TableColumn{tables_[i], static_cast<size_t>(column.position - 1)};
    if (const auto position = headers_[i].Find(column.name))
      return TableColumn{tables_[i], *position};
  }
  return std::nullopt;
}

std::vector<std::string> InputIndex::Names() const {
  std::vector<std::string> names;
  names.reserve(named_.size());
  for (const Input* input : named_) names.emplace_back(input->name);
  for (const Values* table : tables_) {
    const std::span<const std::string> header = std::get<Rows>(table->view()).header;
    names.insert(names.end(), header.begin(), header.end());
  }
  return names;
}

}  // namespace paddle_lite
