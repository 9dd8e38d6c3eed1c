#include "paddle_lite/inference/kept_columns.h"

#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

std::string KeptAsJson(std::string_view field) {
  return field.starts_with(kJsonMark) ? std::string(field.substr(1)) : JsonString(field);
}

}  // namespace

std::string KeptColumns::JsonMembers(const Batch& batch, int64_t sample) const {
  std::string text;
  for (size_t i = 0; i < shown_; ++i)
    text += JsonString(fields_.columns[i].name) + ':' + KeptAsJson(batch.kept[sample][i]) + ',';
  return text;
}

std::string KeptColumns::CsvHeader() const {
  std::string text;
  for (size_t i = 0; i < shown_; ++i) text += CsvField(fields_.columns[i].name) + ',';
  return text;
}

std::string KeptColumns::CsvFields(const Batch& batch, int64_t sample, int /*row*/) const {
  std::string text;
  for (size_t i = 0; i < shown_; ++i)
    text += CsvField(WithoutJsonMark(batch.kept[sample][i])) + ',';
  return text;
}

}  // namespace paddle_lite
