#include "paddle_lite/data/rows/row_reader.h"

#include <algorithm>
#include <set>

#include "base/check.h"
#include "paddle_lite/data/rows/format_readers.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

void RequireReadableEnding(const std::filesystem::path& path) {
  static const std::set<std::string> kTables = {".arrow",   ".feather", ".numbers", ".ods",
                                                ".parquet", ".pkl",     ".xls",     ".xlsx"};
  static const std::set<std::string> kArchives = {".7z",  ".bz2", ".rar", ".tar",
                                                  ".tgz", ".xz",  ".zip", ".zst"};
  const std::string ending = FileEnding(path);
  Require(!kTables.contains(ending), "{}: cannot read {} files; save the table as CSV",
          path.string(), ending);
  Require(!kArchives.contains(ending), "{}: cannot read {} files; unpack it, or use gzip",
          path.string(), ending);
}

LineReader OpenLinesBelowTop(const std::filesystem::path& path, const DataConfig& config,
                             const OnIdle& on_idle) {
  LineReader lines(path, config.encoding(), on_idle);
  for (std::string skipped; lines.number() < config.skip_lines() && lines.Next(skipped);) {
  }
  return lines;
}

}  // namespace

bool RowReader::StartRow(std::string& line) {
  for (;; CountBlankRow()) {
    is_paused_ = pauses_at_idle_input_ && blanks_to_give_ > 0 && lines_.IsIdle();
    if (is_paused_ || !lines_.Next(line)) return false;
    if (Trim(line).empty()) continue;
    MarkRowStart();
    return true;
  }
}

bool RowReader::NextOrBlank(std::vector<std::string>& fields) {
  pauses_at_idle_input_ = true;
  if (!has_held_row_ && !(is_paused_ && blanks_to_give_ > 0)) {
    is_paused_ = false;
    has_held_row_ = Next(held_row_);
    if (!has_held_row_ && !is_paused_) return false;
  }
  is_at_blank_row_ = blanks_to_give_ > 0;
  if (is_at_blank_row_) {
    --blanks_to_give_;
    for (std::string& field : fields) field.clear();
  } else {
    fields.swap(held_row_);
    has_held_row_ = false;
  }
  return true;
}

void RowReader::MarkRowStart() {
  if (row_line_ > 0) blank_rows_ += blank_rows_pending_;
  blank_rows_pending_ = 0;
  row_line_ = lines_.number();
}

bool HasTextEnding(const std::filesystem::path& path) {
  return path == "-" || FileEnding(path) == ".txt" || FormatOfEnding(path) != DataConfig::AUTO;
}

bool IsPipe(const std::filesystem::path& path) {
  std::error_code unknown;  // Then reading it says why.
  return path == "-" || is_fifo(path, unknown);
}

std::unique_ptr<RowReader> OpenRows(const std::filesystem::path& path, const ReadOptions& options,
                                    const std::vector<ColumnRef>& columns, const Notice& notice,
                                    const OnIdle& on_idle) {
  RequireReadableEnding(path);
  const DataConfig& config = options.config;
  LineReader lines = OpenLinesBelowTop(path, config, on_idle);
  // A model keeps this option from its training data, which its user may not expect.
  if (lines.number() > 0) {
    notice(fmt::format("{}: reading starts at line {}, as skip_lines says", lines.name(),
                       lines.number() + 1));
  }
  if (config.has_encoding() && !options.explicit_config.has_encoding())
    notice(fmt::format("{}: its encoding is taken to be {}", lines.name(), config.encoding()));

  const auto is_windowed = [](const ColumnRef& column) { return column.windows.tokens > 0; };
  if (std::ranges::any_of(columns, is_windowed)) return OpenWindows(std::move(lines), columns);
  const DataConfig::Format format = ChooseFormat(path, lines, options, columns, notice);
  if (format == DataConfig::CSV) return OpenCsv(std::move(lines), options, columns, notice);
  if (format == DataConfig::CONLL) return OpenConll(std::move(lines), columns);
  if (format == DataConfig::JSON_LINES) {
    std::function<LineReader()> reopen;
    if (!IsPipe(path)) reopen = [path, config] { return OpenLinesBelowTop(path, config, {}); };
    return OpenJson(std::move(lines), config, columns, std::move(reopen));
  }
  const bool is_explicit = options.explicit_config.format() == DataConfig::LINES;
  return OpenTextLines(std::move(lines), columns, is_explicit, notice);
}

}  // namespace paddle_lite
