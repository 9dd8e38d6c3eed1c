#include "paddle_lite/batching/row_files.h"

#include <utility>

#include "paddle_lite/data/encoders/number_parser.h"
#include "paddle_lite/data/rows/total_row.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// No encoder reads a series' times, so its windows keep how they were written.
void InheritTimeNotation(std::vector<ColumnRef>& columns) {
  for (const ColumnRef& window : columns) {
    if (window.series.steps() == 0) continue;
    for (ColumnRef& time : columns) {
      if (time.type != CellType::kTime) continue;
      if (window.trained.date_separator != 0) {
        time.trained.date_separator = window.trained.date_separator;
        time.trained.date_order = window.trained.date_order;
      }
      time.series.trained_step = window.series.trained_step;
    }
  }
}

}  // namespace

void FailAtPlace(const std::string& place, std::string_view message) {
  Fail("{}{}", message.starts_with(place) ? "" : place + ": ", message);
}

RowFiles::RowFiles(std::vector<std::filesystem::path> paths, ReadOptions options,
                   const std::vector<const Encoder*>& encoders, Notice notice)
    : paths_(std::move(paths)),
      options_(std::move(options)),
      notice_(notice ? std::move(notice) : [](const std::string&) {}) {
  for (const Encoder* encoder : encoders) {
    columns_.insert(columns_.end(), encoder->columns().begin(), encoder->columns().end());
    starts_.push_back(columns_.size());
  }
  has_windows_ = std::ranges::any_of(
      columns_, [](const ColumnRef& column) { return column.series.steps() > 0; });
  if (has_windows_) {
    for (ColumnRef& key : SeriesWindows::KeyColumns(options_.config))
      columns_.push_back(std::move(key));
  }
  if (has_windows_) InheritTimeNotation(columns_);
  cells_ = CellReader(columns_, &options_);
  has_pipe_ = std::ranges::any_of(paths_, IsPipe);
  // A copy of the target in a prediction's output does not make its row a training row.
  const std::string& target = options_.config.skip_rows_without();
  for (size_t i = 0; !target.empty() && !has_windows_ && i < columns_.size(); ++i) {
    if (!columns_[i].is_verbatim && FoldCase(columns_[i].name) == FoldCase(target)) target_ = i;
  }
  if (IsImageInput(paths_.at(0))) images_.emplace(paths_, columns_, notice_);
}

void RowFiles::Rewind() {
  cells_.TakeNotices();  // Those of an unfinished reading would be counted twice.
  reader_ = nullptr;
  next_path_ = 0;
  row_ = -1;
  skipped_rows_ = 0;
}

std::string RowFiles::place() const {
  if (images_) return images_->files()[row_];
  return series_ ? series_->PlaceOf(row_) : reader_->place();
}

Fields RowFiles::FieldsOf(std::span<const std::string> values) const {
  return {.values = values,
          .decimal_comma = options_.config.decimal_comma(),
          .folder = &folder_,
          .is_image_file = images_.has_value(),
          .series_step = series_ ? series_->step() : SeriesStep()};
}

void RowFiles::FailAtRow(std::string_view message) const {
  if (!images_ && !series_) reader_->FailAtRow(message);
  FailAtPlace(place(), message);
}

bool RowFiles::Next(const OnIdle& on_idle) {
  if (images_) {
    if (row_ + 1 == std::ssize(images_->files())) return false;
    images_->ReadRow(++row_, fields_);
    return true;
  }
  if (has_windows_ && !series_) ReadSeries();
  if (series_) {
    if (row_ + 1 == series_->count()) return false;
    series_->Read(++row_, fields_);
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
  if (!options_.keeps_blank_rows) return reader_->Next(fields_);
  fields_.resize(columns_.size());
  return reader_->NextOrBlank(fields_);
}

void RowFiles::TeachNotations(size_t index, Encoder& encoder) const {
  const size_t time =
      std::ranges::find(columns_, CellType::kTime, &ColumnRef::type) - columns_.begin();
  size_t at = starts_[index];
  for (ColumnRef& column : encoder.mutable_columns()) {
    column.trained = cells_.learned(at++);
    if (column.series.steps() == 0 || time == columns_.size()) continue;
    column.trained.date_separator = cells_.learned(time).date_separator;
    column.trained.date_order = cells_.learned(time).date_order;
  }
}

bool RowFiles::NextInFiles(const OnIdle& on_idle) {
  CellReader::RowScan scan;
  if (!has_pipe_) scan = [this](const CellReader::RowVisitor& visit) { ScanFiles(visit); };
  while (NextAsWritten(on_idle)) {
    try {
      if (is_blank()) return true;
      if (IsAtTotal()) continue;
      const bool needs_answer = options_.keeps_blank_rows && !has_windows_;
      if (cells_.Read(fields_, scan) || needs_answer) return true;
    } catch (const Error& error) {
      reader_->FailAtRow(error.what());
    }
  }
  return false;
}

bool RowFiles::IsAtTotal() {
  if (has_pipe_ || !reader_->IsAtTotal() ||
      !EndsInSums(paths_[next_path_ - 1], options_, columns_, reader_->ColumnNames().size()))
    return false;
  notice_(reader_->place() + ": the last row holds the sums of the others, and is left out");
  return true;
}

void RowFiles::ScanFiles(const CellReader::RowVisitor& visit) const {
  std::vector<std::string> row;
  try {
    for (const std::filesystem::path& path : paths_) {
      const auto reader = OpenRows(path, options_, columns_, [](const std::string&) {});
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
    if (reader_ && reader_->blank_rows() > 0 && !options_.keeps_blank_rows) {
      notice_(fmt::format("{}: blank rows between the others are left out: {}", reader_->name(),
                          reader_->blank_rows()));
    }
    if (skipped_rows_ > 0) {
      notice_(fmt::format("{}: rows without a value for \"{}\" are left out: {}", reader_->name(),
                          options_.config.skip_rows_without(), std::exchange(skipped_rows_, 0)));
    }
    if (next_path_ == paths_.size()) return false;
    folder_ = paths_[next_path_].parent_path();
    reader_ = OpenRows(paths_[next_path_++], options_, columns_, notice_, on_idle);
    cells_.set_may_be_european(reader_->MayBeEuropean());
    may_be_european_ = may_be_european_ || reader_->MayBeEuropean();
  }
  return true;
}

bool RowFiles::LacksTarget() const {
  return target_ &&
         IsMissingTarget(fields_[*target_], columns_[*target_].is_label, options_.config);
}

void RowFiles::ReadSeries() {
  SeriesWindows series(columns_);
  std::string names;
  for (size_t named = 0; NextInFiles({});) {
    if (std::exchange(named, next_path_) != next_path_)
      names += (names.empty() ? "" : ",") + reader_->name();
    try {
      series.AddRow(FieldsOf(fields_), reader_->place());
    } catch (const Error& error) {
      reader_->FailAtRow(error.what());
    }
  }
  series.Cut(names.empty() ? reader_->name() : names, notice_);
  series_ = std::move(series);
}

}  // namespace paddle_lite
