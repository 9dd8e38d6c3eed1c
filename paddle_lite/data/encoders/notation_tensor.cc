#include "paddle_lite/data/encoders/notation_tensor.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "base/check.h"

namespace paddle_lite {
namespace {

using NotationRow = std::array<double, 9>;

NotationRow ToNotationRow(const Notation& notation) {
  const auto number = [](auto value) { return static_cast<double>(value); };
  return {number(notation.dot),
          number(notation.comma),
          number(notation.has_percent),
          number(notation.has_fractions),
          number(notation.currency),
          notation.smallest,
          notation.largest,
          number(notation.date_separator),
          number(notation.date_order)};
}

Notation FromNotationRow(const NotationRow& row, const std::string& name) {
  const auto up_to = [&](size_t index, int most) {
    Require(row[index] >= 0 && row[index] <= most, "tensor \"{}\" has the unknown code {}", name,
            row[index]);
    return static_cast<int>(row[index]);
  };
  constexpr int kLastRole = static_cast<int>(MarkRole::kThousands);
  constexpr int kLastCodePoint = 0x10FFFF;
  return {static_cast<MarkRole>(up_to(0, kLastRole)),
          static_cast<MarkRole>(up_to(1, kLastRole)),
          row[2] != 0,
          row[3] != 0,
          up_to(4, kLastCodePoint),
          row[5],
          row[6],
          static_cast<char>(up_to(7, '/')),
          static_cast<DataConfig::DateOrder>(up_to(8, DataConfig::DateOrder_MAX))};
}

}  // namespace

void SaveNotations(const std::string& prefix, std::span<const ColumnRef> columns,
                   NamedTensors& tensors) {
  if (std::ranges::all_of(columns,
                          [](const ColumnRef& each) { return each.trained == Notation(); }))
    return;
  const auto rows = std::make_shared<std::vector<NotationRow>>();
  for (const ColumnRef& column : columns) rows->push_back(ToNotationRow(column.trained));
  tensors.emplace_back(prefix + "notation", Tensor{ElementType::kF64,
                                                   {std::ssize(*rows), std::ssize(rows->front())},
                                                   reinterpret_cast<const char*>(rows->data()),
                                                   rows});
}

void LoadNotations(const std::string& prefix, const Safetensors& file,
                   std::span<ColumnRef> columns) {
  const auto found = file.tensors.find(prefix + "notation");
  if (found == file.tensors.end()) return;
  const auto& [name, tensor] = *found;
  NotationRow row = {};
  Require(IsFloat(tensor.type) && tensor.size() % std::ssize(row) == 0,
          "tensor \"{}\" should be floats in rows of {}, got {}", name, row.size(),
          ToString(tensor.shape));
  // A history that is fine-tuned may have gained or lost its column of times, which is its last.
  for (int64_t i = 0; i < std::min(std::ssize(columns), tensor.size() / std::ssize(row)); ++i) {
    tensor.Read(i * std::ssize(row), std::ssize(row), row.data());
    columns[i].trained = FromNotationRow(row, name);
  }
}

}  // namespace paddle_lite
