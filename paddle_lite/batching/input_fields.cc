#include "paddle_lite/batching/input_fields.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <variant>

#include "base/check.h"
#include "base/suggestion.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

size_t CountOf(const Rows& table) { return table.rows.size(); }
size_t CountOf(const auto& list) { return list.size(); }

bool AreNumbers(const Values& values) {
  return VisitValues(values, []<typename All>(const All&) { return ListOfNumbers<All>; });
}

// Writes no exponent, because user 1000000 in a file would not match "1e+06".
template <typename Number>
  requires std::is_arithmetic_v<Number>
void WriteField(Number number, std::string& field) {
  std::array<char, 512> digits;  // Enough for any double.
  char* const end = digits.data() + digits.size();
  if constexpr (std::is_floating_point_v<Number>) {
    field.assign(digits.data(), std::to_chars(digits.data(), end, std::isnan(number) ? NAN : number,
                                              std::chars_format::fixed)
                                    .ptr);
  } else {
    field.assign(digits.data(), std::to_chars(digits.data(), end, number).ptr);
  }
}

void WriteField(std::string_view text, std::string& field) {
  Require(text.find('\0') == std::string_view::npos && IsValidUtf8(text),
          "expected UTF-8 text without zero bytes");
  field = text;
}

void WriteField(const char* text, std::string& field) {
  Require(text != nullptr, "expected text, got a null pointer");
  WriteField(std::string_view(text), field);
}

}  // namespace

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

std::optional<ColumnInInputs> InputIndex::FindInRows(const ColumnRef& column) {
  for (size_t i = 0; i < tables_.size(); ++i) {
    if (column.position > 0)
      return ColumnInInputs{tables_[i], static_cast<size_t>(column.position - 1)};
    if (const auto position = headers_[i].Find(column.name))
      return ColumnInInputs{tables_[i], *position};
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

InputFields::InputFields(std::string layer, const Encoder& encoder)
    : layer_(std::move(layer)),
      columns_(encoder.columns()),
      sources_(columns_.size()),
      fields_(columns_.size()),
      surveyed_fields_(columns_.size()),
      cells_(columns_) {}

const Input* InputFields::FindWhole(const InputIndex& inputs) const {
  if (const Input* unnamed = inputs.Find("")) return unnamed;
  const bool is_name_of_a_column =
      columns_.size() > 1 && std::ranges::count(columns_, layer_, &ColumnRef::name) > 0;
  return is_name_of_a_column ? nullptr : inputs.Find(layer_);
}

ColumnInInputs InputFields::FindColumn(InputIndex& inputs, const ColumnRef& column) const {
  if (!column.series.input.empty()) {
    const Input* past = inputs.Find(column.series.input);
    return {past == nullptr ? nullptr : &past->values};
  }
  if (const Input* input = column.position > 0 ? nullptr : inputs.Find(column.name))
    return {&input->values};
  if (const auto found = inputs.FindInRows(column)) return *found;
  if (takes_other_names_ && !column.other_name.empty()) {
    if (const Input* input = inputs.Find(column.other_name)) return {&input->values};
    if (const auto found = inputs.FindInRows({std::string(column.other_name)})) return *found;
  }
  if (column.is_optional) return {};
  if (!column.alternative.empty() && (inputs.Find(column.alternative) != nullptr ||
                                      inputs.FindInRows({std::string(column.alternative)})))
    return {};
  const std::string& wanted = column.position > 0 ? layer_ : column.name;
  Fail("expected an input \"{}\", but there is none{}", wanted, Suggest(wanted, inputs.Names()));
}

int64_t InputFields::Bind(InputIndex& inputs, const Input* whole) {
  size_t samples = 0;
  const ColumnRef* first = nullptr;  // The first column that is present.
  const auto required =
      static_cast<size_t>(std::ranges::count(columns_, false, &ColumnRef::is_optional));
  for (size_t i = 0, part = 0; i < columns_.size(); ++i) {
    const ColumnInInputs source = sources_[i] =
        whole != nullptr && !columns_[i].is_optional
            ? ColumnInInputs{&whole->values, part++, required}
            : FindColumn(inputs, columns_[i]);
    if (source.values == nullptr) continue;
    size_t count = VisitValues(*source.values, [](const auto& all) { return CountOf(all); });
    if (const size_t steps = columns_[i].series.steps(); steps > 0 && AreNumbers(*source.values)) {
      Require(count % steps == 0, "expected {} steps for each sample, got {} in all", steps, count);
      count /= steps;
    }
    Require(count % source.stride == 0, "expected {} values for each sample, got {} in all",
            source.stride, count);
    if (first == nullptr) first = &columns_[i];
    if (first != &columns_[i] && count / source.stride != samples) {
      Fail("{} has {} samples, but {} has {}", first->Describe(), samples, columns_[i].Describe(),
           count);
    }
    samples = count / source.stride;
  }
  cells_.Restart();
  samples_ = static_cast<int64_t>(samples);
  return samples_;
}

bool InputFields::HasNumbers() const {
  return std::ranges::any_of(sources_, [](const ColumnInInputs& source) {
    return source.values != nullptr && AreNumbers(*source.values);
  });
}

Fields InputFields::Of(int64_t sample) {
  CopyAsGiven(sample, fields_);
  cells_.Read(fields_, [this](const CellReader::RowVisitor& visit) {
    for (int64_t other = 0; other < samples_; ++other) {
      CopyAsGiven(other, surveyed_fields_);
      if (!visit(surveyed_fields_)) return;
    }
  });
  return {.values = fields_, .may_name_files = true};
}

void InputFields::CopyAsGiven(int64_t sample, std::vector<std::string>& fields) {
  for (size_t i = 0; i < sources_.size(); ++i) {
    const ColumnInInputs& source = sources_[i];
    fields[i].clear();
    if (source.values == nullptr) continue;
    VisitValues(*source.values, [&]<typename All>(const All& all) {
      if constexpr (std::is_same_v<All, Rows>) {
        const std::vector<std::string>& row = all.rows[sample];
        const size_t expected = all.header.empty() ? row.size() : all.header.size();
        if (columns_[i].is_optional && row.size() == expected && source.first >= expected) return;
        Require(row.size() == expected && source.first < expected,
                "expected {} fields in the row, got {}", std::max(expected, source.first + 1),
                row.size());
        WriteField(row[source.first], fields[i]);
      } else if (const int steps = columns_[i].series.steps(); steps > 0 && ListOfNumbers<All>) {
        for (int step = 0; step < steps; ++step) {
          WriteField(all[sample * steps + step], step_);
          (fields[i] += kListMark) += step_;
        }
      } else {
        WriteField(all[source.first + sample * source.stride], fields[i]);
        if (ListOfNumbers<All> && columns_[i].type != CellType::kText && MayHaveDotGroup(fields[i]))
          MarkAsExact(fields[i]);
      }
      // A list of words becomes one text, as it does in a row of JSON.
      if (columns_[i].JoinsLists() && fields[i].starts_with(kListMark)) {
        fields[i].erase(0, 1);
        std::ranges::replace(fields[i], kListMark, ' ');
      }
      if (columns_[i].marks_empty && fields[i].empty()) fields[i] = kEmptyMark;
    });
    // Running text is not trimmed, since its spaces and line breaks are tokens.
    if (columns_[i].windows.tokens == 0 && !columns_[i].keeps_spaces) fields[i] = Trim(fields[i]);
  }
}

}  // namespace paddle_lite
