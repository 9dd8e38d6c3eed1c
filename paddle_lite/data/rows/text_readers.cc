// The readers of plain text: a row for each line, or for each window of tokens.

#include <algorithm>
#include <deque>
#include <utility>

#include "base/check.h"
#include "paddle_lite/data/rows/csv_layout.h"
#include "paddle_lite/data/rows/format_readers.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

class TextLineReader : public RowReader {
 public:
  TextLineReader(LineReader source, std::vector<ColumnRef> columns, bool is_format_explicit,
                 const Notice& notice)
      : RowReader(std::move(source)),
        columns_(std::move(columns)),
        on_table_like_line_(is_format_explicit ? nullptr : notice),
        on_odd_space_(notice) {
    for (const ColumnRef& column : columns_) {
      if (column.is_label || column.is_optional) continue;
      if (text_column_ == nullptr) text_column_ = &column;
      if (column.IsSameAs(*text_column_)) continue;
      Fail("{}: a line holds one text, but the model reads {} and {}; use CSV or JSON Lines",
           name(), text_column_->Describe(), column.Describe());
    }
  }

  bool Next(std::vector<std::string>& fields) override {
    if (!StartRow(line_)) return false;
    SeparateLabels();
    labels_.empty() ? WarnIfTable() : WarnIfSpaceIsOdd();
    fields.resize(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ColumnRef& column = columns_[i];
      if (column.is_label && !column.is_optional && labels_.empty()) {
        FailAtRow(fmt::format("expected a word that starts with __label__, or a CSV file with {}",
                              column.Describe()));
      }
      fields[i] = column.is_label ? labels_ : Trim(column.is_optional ? std::string_view() : text_);
      if (column.takes_whole_line) fields[i] = line_.substr(0, line_.find_first_of("\r\n"));
    }
    return true;
  }

 private:
  void SeparateLabels() {
    labels_.clear();
    text_.clear();
    size_t copied = 0;
    for (size_t at = 0; (at = line_.find(kLabelPrefix, at)) != std::string::npos; ++at) {
      if (at > 0 && line_[at - 1] != ' ' && line_[at - 1] != '\t') continue;
      text_.append(line_, copied, at - copied);
      copied = std::min(line_.find_first_of(" \t\r\n", at), line_.size());
      labels_ += kListMark;
      labels_.append(line_, at + kLabelPrefix.size(), copied - at - kLabelPrefix.size());
    }
    text_.append(line_, copied);
  }

  // A no-break space does not end a label, since it may be there to keep two words in one label.
  void WarnIfSpaceIsOdd() {
    if (!on_odd_space_ || (FoldCase(labels_).find(' ') == std::string::npos &&
                           text_.find(kLabelPrefix) == std::string::npos))
      return;
    std::exchange(on_odd_space_, nullptr)(
        fmt::format("{}:{}: only an ASCII space or a tab separates a __label__ word from its "
                    "neighbours, and this line has something else there, such as a no-break space",
                    name(), row_line()));
  }

  void WarnIfTable() {
    if (!on_table_like_line_ || text_column_ == nullptr ||
        std::cmp_greater(row_line(), kLinesSearchedForHeader))
      return;
    const std::string_view line = Trim(line_);
    if (!LooksLikeFields(line) && GuessHeader(line, {}, columns_).columns_named == 0) return;
    std::exchange(on_table_like_line_, nullptr)(
        fmt::format("{}: each whole line is taken as {}; for a table, set {}", name(),
                    text_column_->Describe(), ReadingOption("format: CSV")));
  }

  std::vector<ColumnRef> columns_;
  const ColumnRef* text_column_ = nullptr;
  // Each warning is given once, and these are then null.
  Notice on_table_like_line_;
  Notice on_odd_space_;
  std::string line_;
  std::string text_;
  std::string labels_;
};

class WindowReader : public RowReader {
 public:
  WindowReader(LineReader lines, std::vector<ColumnRef> columns)
      : RowReader(std::move(lines)),
        columns_(std::move(columns)),
        look_ahead_(std::ranges::any_of(
                        columns_, [](const ColumnRef& column) { return column.windows.shifted; })
                        ? 1
                        : 0) {}

  bool Next(std::vector<std::string>& fields) override {
    const size_t wanted = columns_[0].windows.tokens + look_ahead_;
    while (tokens_.size() < wanted && ReadToken()) {
    }
    if (tokens_.size() <= look_ahead_) return false;
    const size_t count = tokens_.size() - look_ahead_;
    fields.resize(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const size_t shift = columns_[i].windows.shifted ? 1 : 0;
      fields[i].assign(shift, kListMark);
      for (size_t token = shift; token < shift + count; ++token) {
        if (unit() == TokensConfig::WORDS) fields[i] += ' ';
        fields[i] += tokens_[token];
      }
    }
    tokens_.erase(tokens_.begin(), tokens_.begin() + static_cast<int64_t>(count));
    return true;
  }

 private:
  TokensConfig::Unit unit() const { return columns_[0].windows.unit; }

  bool ReadToken() {
    std::string_view token;
    while ((token = TakeToken(rest_, unit(), *columns_[0].windows.rules)).empty()) {
      if (!lines().Next(line_)) return false;
      rest_ = line_;
    }
    tokens_.emplace_back(token);
    return true;
  }

  std::vector<ColumnRef> columns_;
  size_t look_ahead_;  // 1 if a shifted column needs the token after each window.
  std::string line_;
  std::string_view rest_;  // The part of the line that has not been tokenized.
  std::deque<std::string> tokens_;
};

}  // namespace

bool LooksLikeFields(std::string_view line) {
  const size_t at = line.find_first_of(kUsualSeparators);
  return at != std::string_view::npos && at + 1 < line.size() && line[at + 1] != ' ';
}

std::unique_ptr<RowReader> OpenTextLines(LineReader lines, const std::vector<ColumnRef>& columns,
                                         bool is_format_explicit, const Notice& notice) {
  return std::make_unique<TextLineReader>(std::move(lines), columns, is_format_explicit, notice);
}

std::unique_ptr<RowReader> OpenWindows(LineReader lines, const std::vector<ColumnRef>& columns) {
  for (const ColumnRef& column : columns) {
    Require(column.IsSameAs(columns[0]),
            "{}: running text is one column, but the model reads {} and {}", lines.name(),
            columns[0].Describe(), column.Describe());
  }
  return std::make_unique<WindowReader>(std::move(lines), columns);
}

}  // namespace paddle_lite
