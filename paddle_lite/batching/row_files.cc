#include "paddle_lite/batching/row_files.h"

#include <xxhash.h>

#include <utility>

#include "paddle_lite/data/cells/missing_values.h"
#include "paddle_lite/data/cells/written_number.h"
#include "paddle_lite/data/rows/csv_layout.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

void FailAtPlace(const std::string& place, std::string_view message) {
  Fail("{}{}", message.starts_with(place) ? "" : place + ": ", message);
}

RowFiles::RowFiles(DataFiles files, const std::vector<const Encoder*>& encoders, Notice notice)
    : files_(std::move(files)),
      notice_(notice ? std::move(notice) : [](const std::string&) {}),
      ends_in_sums_(files_.count()) {
  for (const Encoder* encoder : encoders) {
    columns_.insert(columns_.end(), encoder->columns().begin(), encoder->columns().end());
    starts_.push_back(columns_.size());
  }
  if (!AreOtherNamesDistinct(columns_)) {
    for (ColumnRef& column : columns_) column.other_name = {};
  }
  if (files_.supplied) FindSuppliedColumns();
  if (std::ranges::any_of(columns_, [](const auto& column) { return column.series.steps() > 0; })) {
    series_.emplace(columns_, files_.options);
    columns_ = series_->columns_to_read();
  }
  cells_ = CellReader(columns_, &files_.options);
  has_pipe_ = files_.HasPipe();
  // A copy of the target in a prediction's output does not make its row a training row.
  const std::string& target = files_.options.config.skip_rows_without();
  for (size_t i = 0; !target.empty() && !series_ && i < columns_.size(); ++i) {
    if (!columns_[i].is_verbatim && FoldCase(columns_[i].name) == FoldCase(target)) target_ = i;
  }
  if (files_.AreImages()) images_.emplace(files_.paths, columns_, notice_);
}

void RowFiles::Rewind() {
  cells_.TakeNotices();  // Those of an unfinished reading would be counted twice.
  reader_ = nullptr;
  next_path_ = 0;
  row_ = -1;
  rows_as_written_ = skipped_rows_ = 0;
}

void RowFiles::FindSuppliedColumns() {
  const SuppliedTargets& supplied = *files_.supplied;
  for (size_t which = 0; which < supplied.columns.size(); ++which) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].IsSameAs(supplied.columns[which])) continue;
      supplied_.emplace_back(i, which);
      if (which >= supplied.target_count) continue;
      columns_[i].is_optional = true;
      columns_[i].is_tags = false;  // A file of text is then plain text, as it is in prediction.
    }
  }
  if (!supplied_.empty() && supplied_[0].second > 0) supplied_.clear();  // The target is not read.
  if (supplied_.empty() || files_.AreImages()) return;
  for (ColumnRef column : supplied.sources) {
    column.type = CellType::kText;
    if (std::ranges::none_of(columns_, [&](const ColumnRef& own) { return own.IsSameAs(column); }))
      columns_.push_back(std::move(column));
  }
}

void RowFiles::SupplyTarget() {
  if (supplied_.empty()) return;
  const SuppliedTargets& supplied = *files_.supplied;
  const size_t target = supplied_[0].first;
  has_own_target_ =
      images_ ? supplied.class_keys.contains(NameKey(fields_[target]))
              : !IsMissingTarget(fields_[target], columns_[target].is_label, files_.options.config);
  if (has_own_target_) return;
  const auto row = supplied.rows.find(key());
  Require(row != supplied.rows.end(), "this row has no target, and the teacher did not answer it");
  for (const auto& [i, which] : supplied_) {
    fields_[i] = row->second[which];
    if (columns_[i].type != CellType::kText) MarkAsExact(fields_[i]);
  }
}

uint64_t RowFiles::key() const {
  const std::string where = place();
  return XXH3_64bits_withSeed(where.data(), where.size(), rows_as_written_);
}

void RowFiles::GoToWindow(int64_t window) {
  row_ = window;
  series_->Read(window, fields_, steps_);
}

std::string RowFiles::place() const {
  if (images_) return images_->files()[row_];
  return series_ ? series_->PlaceOf(row_) : reader_->place();
}

Fields RowFiles::FieldsOf(size_t first, size_t count) const {
  Fields fields{.values = std::span(fields_).subspan(first, count),
                .decimal_comma = files_.options.config.decimal_comma(),
                .folder = &folder_,
                .is_image_file = images_.has_value(),
                .may_name_files = files_.memory == nullptr};
  if (steps_.empty()) return fields;
  fields.series_step = &series_->step();
  fields.origin = series_->OriginOf(row_);
  fields.series_key = series_->SeriesKeyOf(row_);
  fields.steps = std::span(steps_).subspan(first, count);
  return fields;
}

void RowFiles::FailAtRow(std::string_view message) const {
  if (!images_ && !series_) reader_->FailAtRow(message);
  FailAtPlace(place(), message);
}

bool RowFiles::Next(const OnIdle& on_idle) {
  if (images_) {
    if (row_ + 1 == std::ssize(images_->files())) return false;
    images_->ReadRow(++row_, fields_);
    SupplyTarget();
    return true;
  }
  if (series_) {
    if (series_->count() == 0) ReadSeries();
    if (row_ + 1 == series_->count()) return false;
    GoToWindow(row_ + 1);
    return true;
  }
  for (; NextInFiles(on_idle); ++skipped_rows_) {
    if (LacksTarget()) continue;
    ++row_;
    return true;
  }
  return false;
}

bool RowFiles::NextInReader() {
  if (!files_.options.keeps_blank_rows) return reader_->Next(fields_);
  fields_.resize(columns_.size());
  return reader_->NextOrBlank(fields_);
}

void RowFiles::TeachNotations(size_t index, Encoder& encoder) const {
  for (size_t at = starts_[index]; ColumnRef & column : encoder.mutable_columns()) {
    const size_t slot = series_ ? series_->table().SlotOf(at) : at;
    ++at;
    if (column.series.names_series) continue;
    column.trained = cells_.learned(slot);
    // No encoder need read a series' times, so its windows keep how they were written.
    if (column.series.steps() == 0) continue;
    column.trained.date_separator = cells_.learned(0).date_separator;
    column.trained.date_order = cells_.learned(0).date_order;
  }
}

bool RowFiles::NextInFiles(const OnIdle& on_idle) {
  CellReader::RowScan scan;
  if (!has_pipe_) scan = [this](const CellReader::RowVisitor& visit) { ScanFiles(visit); };
  while (NextAsWritten(on_idle)) {
    try {
      if (is_blank()) return true;
      ++rows_as_written_;
      if (IsAtTotal()) continue;
      SupplyTarget();
      const bool needs_answer = files_.options.keeps_blank_rows && !series_;
      if (cells_.Read(fields_, scan) || needs_answer) return true;
    } catch (const Error& error) {
      reader_->FailAtRow(error.what());
    }
  }
  return false;
}

bool RowFiles::IsAtTotal() {
  if (has_pipe_ || !reader_->IsAtTotal()) return false;
  std::optional<bool>& has_sums = ends_in_sums_[next_path_ - 1];
  if (!has_sums)
    has_sums = EndsInSums(files_.paths[next_path_ - 1], files_.options, columns_,
                          reader_->ColumnNames().size());
  if (!*has_sums) return false;
  notice_(reader_->place() + ": this row sums up the others, and is left out");
  return true;
}

void RowFiles::ScanFiles(const CellReader::RowVisitor& visit) const {
  std::vector<std::string> row;
  try {
    for (size_t file = 0; file < files_.count(); ++file) {
      const auto reader = files_.Open(file, columns_);
      while (reader->Next(row)) {
        if (!visit(row)) return;
      }
    }
  } catch (const Error&) {
    return;  // The fault is reported in its turn, when its row is read.
  }
}

bool RowFiles::NextAsWritten(const OnIdle& on_idle) {
  while (!reader_ || !NextInReader()) {
    for (const std::string& notice : cells_.TakeNotices())
      notice_(fmt::format("{}: {}", reader_->name(), notice));
    if (reader_ && reader_->blank_rows() > 0 && !files_.options.keeps_blank_rows) {
      notice_(fmt::format("{}: blank rows between the others are left out: {}", reader_->name(),
                          reader_->blank_rows()));
    }
    if (skipped_rows_ > 0) {
      notice_(fmt::format("{}: rows without a value for \"{}\" are left out: {}", reader_->name(),
                          files_.options.config.skip_rows_without(),
                          std::exchange(skipped_rows_, 0)));
    }
    if (next_path_ == files_.count()) return false;
    if (!files_.memory) folder_ = files_.paths[next_path_].parent_path();
    reader_ = files_.Open(next_path_++, columns_, notice_, on_idle);
    cells_.set_may_be_european(reader_->MayBeEuropean());
    may_be_european_ = may_be_european_ || reader_->MayBeEuropean();
  }
  return true;
}

bool RowFiles::LacksTarget() const {
  return target_ &&
         IsMissingTarget(fields_[*target_], columns_[*target_].is_label, files_.options.config);
}

void RowFiles::ReadSeries() {
  while (NextInFiles({})) {
    try {
      series_->AddRow(FieldsOf(0, fields_.size()), *reader_);
    } catch (const Error& error) {
      reader_->FailAtRow(error.what());
    }
  }
  Require(series_->table().rows() > 0, "{}: there are no rows", reader_->name());
  series_->Cut(notice_);
}

bool HasColumns(const DataFiles& files, const std::vector<ColumnRef>& columns) {
  const PlainColumns wanted(columns);
  try {
    return RowFiles(files, {&wanted}).Next();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace paddle_lite
