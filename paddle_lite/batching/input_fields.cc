#include "paddle_lite/batching/input_fields.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "math/suggestion.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

size_t CountOf(const Rows& table) { return table.rows.size(); }
size_t CountOf(const auto& list) { return list.size(); }

// In full, since 1e+06 is not the name that a file gives to user 1000000.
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

// As in a file's header, letter case counts only where it has to. That is slower, and allocates.
std::optional<size_t> FindInHeader(const Rows& table, const ColumnRef& column) {
  if (column.position > 0) return column.position - 1;
  if (std::ranges::count(table.header, column.name) == 1)
    return std::ranges::find(table.header, column.name) - table.header.begin();
  if (std::ranges::none_of(table.header, [&](const std::string& name) {
        return FoldCase(Trim(name)) == FoldCase(column.name);
      })) {
    return std::nullopt;
  }
  return FindColumn({table.header.begin(), table.header.end()}, column.name);
}

std::vector<std::string> NamesIn(std::span<const Input> inputs) {
  std::vector<std::string> names;
  for (const Input& input : inputs) {
    if (const Rows* table = std::get_if<Rows>(&input.values.view())) {
      names.insert(names.end(), table->header.begin(), table->header.end());
    } else {
      names.emplace_back(input.name);
    }
  }
  return names;
}

}  // namespace

const Input* FindInput(std::span<const Input> inputs, std::string_view name) {
  const Input* found = nullptr;
  for (const Input& input : inputs) {
    if (input.name != name || std::holds_alternative<Rows>(input.values.view())) continue;
    Require(found == nullptr, "two inputs are called \"{}\"", name);
    found = &input;
  }
  return found;
}

InputFields::InputFields(std::string layer, const Encoder& encoder)
    : layer_(std::move(layer)),
      columns_(encoder.columns()),
      sources_(columns_.size()),
      fields_(columns_.size()) {}

const Input* InputFields::FindWhole(std::span<const Input> inputs) const {
  const bool names_a_part =
      columns_.size() > 1 && std::ranges::count(columns_, layer_, &ColumnRef::name) > 0;
  return names_a_part ? nullptr : FindInput(inputs, layer_);
}

InputFields::Source InputFields::FindColumn(std::span<const Input> inputs,
                                            const ColumnRef& column) const {
  if (const Input* input = column.position > 0 ? nullptr : FindInput(inputs, column.name))
    return {&input->values};
  for (const Input& input : inputs) {
    const Rows* table = std::get_if<Rows>(&input.values.view());
    if (const auto at = table == nullptr ? std::nullopt : FindInHeader(*table, column))
      return {&input.values, *at};
  }
  if (column.is_optional) return {};
  const std::string& wanted = column.position > 0 ? layer_ : column.name;
  Fail("expected an input \"{}\", but there is none{}", wanted, Suggest(wanted, NamesIn(inputs)));
}

int64_t InputFields::Bind(std::span<const Input> inputs, const Input* whole) {
  size_t samples = 0;
  const ColumnRef* first = nullptr;  // The first column that is present.
  const auto required =
      static_cast<size_t>(std::ranges::count(columns_, false, &ColumnRef::is_optional));
  for (size_t i = 0, part = 0; i < columns_.size(); ++i) {
    const Source source = sources_[i] = whole != nullptr && !columns_[i].is_optional
                                            ? Source{&whole->values, part++, required}
                                            : FindColumn(inputs, columns_[i]);
    if (source.values == nullptr) continue;
    const size_t count = VisitValues(*source.values, [](const auto& all) { return CountOf(all); });
    Require(count % source.stride == 0, "expected {} values for each sample, got {} in all",
            source.stride, count);
    if (first == nullptr) first = &columns_[i];
    if (first != &columns_[i] && count / source.stride != samples) {
      Fail("{} has {} samples, but {} has {}", first->Describe(), samples, columns_[i].Describe(),
           count);
    }
    samples = count / source.stride;
  }
  return static_cast<int64_t>(samples);
}

bool InputFields::HasNumbers() const {
  return std::ranges::any_of(sources_, [](const Source& source) {
    return source.values != nullptr &&
           VisitValues(*source.values, []<typename All>(const All&) { return ListOfNumbers<All>; });
  });
}

Fields InputFields::Of(int64_t sample) {
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Source& source = sources_[i];
    fields_[i].clear();
    if (source.values == nullptr) continue;
    VisitValues(*source.values, [&]<typename All>(const All& all) {
      if constexpr (std::is_same_v<All, Rows>) {
        const std::vector<std::string>& row = all.rows[sample];
        const size_t expected = all.header.empty() ? row.size() : all.header.size();
        if (columns_[i].is_optional && row.size() == expected && source.first >= expected) return;
        Require(row.size() == expected && source.first < expected,
                "expected {} fields in the row, got {}", std::max(expected, source.first + 1),
                row.size());
        WriteField(row[source.first], fields_[i]);
      } else {
        WriteField(all[source.first + sample * source.stride], fields_[i]);
      }
    });
    // In running text, blanks at either end are tokens like any other.
    if (columns_[i].windows.tokens == 0 && !columns_[i].keeps_spaces) fields_[i] = Trim(fields_[i]);
  }
  return {fields_};
}

}  // namespace paddle_lite
