#include "paddle_lite/data/encoders/learned_tensors.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "base/check.h"
#include "paddle_lite/io/safetensors.h"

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

const Tensor& LearnedTensor(const Safetensors& file, const std::string& name) {
  Require(file.tensors.contains(name),
          "expected a tensor \"{}\" with what the data layer learned in training", name);
  return file.tensors.at(name);
}

void SaveDoubles(const std::string& name, std::span<const double> values, NamedTensors& tensors) {
  tensors.emplace_back(name, Tensor{ElementType::kF64,
                                    {std::ssize(values)},
                                    reinterpret_cast<const char*>(values.data())});
}

void LoadDoubles(const Safetensors& file, const std::string& name, std::span<double> values) {
  const Tensor& tensor = LearnedTensor(file, name);
  Require(IsFloat(tensor.type) && tensor.size() == std::ssize(values),
          "tensor \"{}\" should be floats of shape [{}], got {}", name, values.size(),
          ToString(tensor.shape));
  tensor.Read(0, tensor.size(), values.data());
}

void SaveNotations(const std::string& prefix, std::span<const ColumnRef> columns,
                   NamedTensors& tensors) {
  if (std::ranges::all_of(columns,
                          [](const ColumnRef& each) { return each.trained == Notation(); }))
    return;
  std::vector<NotationRow> rows;
  for (const ColumnRef& column : columns) rows.push_back(ToNotationRow(column.trained));
  const Shape shape = {std::ssize(rows), std::ssize(rows.front())};
  tensors.emplace_back(prefix + "notation", OwningTensor(ElementType::kF64, shape, rows));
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

int32_t ReadRulesVersion(const std::string& name, const Tensor& tensor, int32_t latest) {
  int32_t version = 0;
  if (tensor.type == ElementType::kU8 && tensor.size() == 1) tensor.Read(0, 1, &version);
  Require(version >= 1 && version <= latest,
          "tensor \"{}\" should be one U8 from 1 to {}; the model may need a newer paddle_lite",
          name, latest);
  return version;
}

void SaveWordRules(const std::string& prefix, const WordRules& rules, NamedTensors& tensors) {
  tensors.emplace_back(prefix + "word_rules",
                       Tensor{ElementType::kU8, {1}, reinterpret_cast<const char*>(&rules)});
}

WordRules LoadWordRules(const std::string& prefix, const Safetensors& file) {
  auto found = file.tensors.find(prefix + "word_rules");
  if (found == file.tensors.end()) {
    found = std::ranges::find_if(file.tensors,
                                 [](const auto& named) { return IsWordRulesTensor(named.first); });
  }
  if (found == file.tensors.end()) return WordRules::kVersion1;
  return static_cast<WordRules>(
      ReadRulesVersion(found->first, found->second, static_cast<int32_t>(kLatestWordRules)));
}

void StoredItems::Save(const std::string& prefix, NamedTensors& tensors) const {
  if (!values.ids.empty()) tensors.emplace_back(prefix + "item_ids", ViewAsTensor(values.ids));
  if (!values.floats.empty())
    tensors.emplace_back(prefix + "item_floats", ViewAsTensor(values.floats));
  if (!values.offsets.empty())
    tensors.emplace_back(prefix + "item_offsets", ViewAsTensor(values.offsets));
}

void StoredItems::Load(const std::string& prefix, const Safetensors& file) {
  values.ids = ReadVector<int32_t>(file, prefix + "item_ids");
  values.floats = ReadVector<float>(file, prefix + "item_floats");
  values.offsets = ReadVector<int32_t>(file, prefix + "item_offsets");
}

}  // namespace paddle_lite
