#include "paddle_lite/inference/kept_columns.h"

#include <algorithm>

#include "paddle_lite/data/encoders/window_encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

bool IsJsonText(std::string_view field) { return field.starts_with(kJsonMark); }

std::string KeptAsJson(std::string_view field) {
  return IsJsonText(field) ? std::string(field.substr(1)) : JsonString(field);
}

std::string KeptAsCsv(std::string_view field) {
  if (IsJsonText(field)) field = field.substr(1) == "null" ? "" : field.substr(1);
  return CsvField(field);
}

}  // namespace

void KeptColumns::AddForecast(const std::vector<OutputField>& outputs, const DataConfig& options) {
  for (const OutputField& output : outputs)
    fields_.next_times = std::max(fields_.next_times, output.horizon());
  if (fields_.next_times == 0) return;
  const std::vector<ColumnRef> keys = SeriesKeyColumns(options);
  time_name_ = keys[0].name;
  std::erase_if(fields_.columns, [&](const ColumnRef& column) {
    return std::ranges::any_of(
        keys, [&](const ColumnRef& key) { return FoldCase(column.name) == FoldCase(key.name); });
  });
  shown_ = fields_.columns.size();
  fields_.columns.insert(fields_.columns.end(), keys.begin() + 1, keys.end());
}

void KeptColumns::RenameClashes(std::vector<OutputField>& outputs) const {
  for (OutputField& output : outputs) {
    const auto is_kept = [&](const std::string& name) {
      return std::ranges::count(fields_.columns, name, &ColumnRef::name) > 0;
    };
    while (is_kept(output.prefix + output.name) ||
           std::ranges::any_of(output.ColumnNames(), is_kept))
      output.prefix += "predicted_";
  }
}

void KeptColumns::AddTruncatedFlag(const std::vector<OutputField>& outputs, bool is_in_csv) {
  has_csv_flag_ = is_in_csv;
  while (std::ranges::count(fields_.columns, flag_name_, &ColumnRef::name) > 0 ||
         std::ranges::count(outputs, flag_name_, &OutputField::name) > 0)
    flag_name_.insert(0, "input_");
}

std::string KeptColumns::JsonFlag(std::span<const int64_t> truncated, int64_t sample) const {
  if (!std::ranges::binary_search(truncated, sample)) return "";
  return fmt::format(R"(,"{}":true)", flag_name_);
}

std::string_view KeptColumns::CsvFlag(std::span<const int64_t> truncated, int64_t sample) const {
  if (!has_csv_flag_) return "";
  return std::ranges::binary_search(truncated, sample) ? ",true" : ",false";
}

size_t KeptColumns::CountShown(const Batch& batch) const {
  if (fields_.next_times == 0) return shown_;
  if (!names_series_) {
    names_series_ = batch.samples > 1 || !batch.kept.at(0).at(shown_).empty();
  }
  return *names_series_ ? fields_.columns.size() : shown_;
}

std::string KeptColumns::JsonMembers(const Batch& batch, int64_t sample) const {
  std::string text;
  for (size_t i = 0; i < CountShown(batch); ++i)
    text += JsonString(fields_.columns[i].name) + ':' + KeptAsJson(batch.kept[sample][i]) + ',';
  for (int step = 0; step < fields_.next_times; ++step) {
    text += (step == 0 ? JsonString(time_name_) + ":[" : "") +
            JsonString(batch.kept[sample][fields_.columns.size() + step]) +
            (step + 1 == fields_.next_times ? "]," : ",");
  }
  return text;
}

std::string KeptColumns::CsvHeader(const Batch& first_batch) const {
  std::string text;
  for (size_t i = 0; i < CountShown(first_batch); ++i)
    text += CsvField(fields_.columns[i].name) + ',';
  return fields_.next_times > 0 ? text + CsvField(time_name_) + ',' : text;
}

std::string KeptColumns::CsvFields(const Batch& batch, int64_t sample, int row) const {
  std::string text;
  for (size_t i = 0; i < CountShown(batch); ++i) text += KeptAsCsv(batch.kept[sample][i]) + ',';
  return fields_.next_times > 0
             ? text + CsvField(batch.kept[sample][fields_.columns.size() + row]) + ','
             : text;
}

}  // namespace paddle_lite
