#include "paddle_lite/data/rows/format_readers.h"

#include <algorithm>
#include <deque>

#include "base/check.h"
#include "paddle_lite/text/word_splitter.h"

namespace paddle_lite {
namespace {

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

std::unique_ptr<RowReader> OpenWindows(LineReader lines, const std::vector<ColumnRef>& columns) {
  for (const ColumnRef& column : columns) {
    Require(column.IsSameAs(columns[0]),
            "{}: running text is one column, but the model reads {} and {}", lines.name(),
            columns[0].Describe(), column.Describe());
  }
  return std::make_unique<WindowReader>(std::move(lines), columns);
}

}  // namespace paddle_lite
