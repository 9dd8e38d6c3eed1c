#include "paddle_lite/data/rows/csv_parser.h"

#include <algorithm>
#include <utility>

#include "paddle_lite/io/text.h"

namespace paddle_lite {

CsvParser::CsvParser(char separator, bool quotes) : separator_(separator), quotes_(quotes) {
  // Unless libcsv is strict, an unclosed quote swallows the rest of the file.
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser_, separator);
  csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' '; });
  csv_set_blk_size(&parser_, 1 << 16);
}

bool CsvParser::Feed(std::string_view line) {
  if (std::exchange(row_ended_, false)) {
    count_ = 0;
    // If no field starts with a quote, then a quote is ordinary text, as in: 5" screen.
    csv_set_quote(&parser_, quotes_ && HasQuotedField(line) ? '"' : '\0');
  }
  return csv_parse(&parser_, line.data(), line.size(), OnField, OnRowEnd, this) == line.size();
}

bool CsvParser::is_row_blank() const { return std::ranges::all_of(fields(), &std::string::empty); }

bool CsvParser::HasQuotedField(std::string_view line) const {
  for (size_t at = 0; (at = line.find('"', at)) != std::string_view::npos; ++at) {
    const size_t before = line.substr(0, at).find_last_not_of(separator_ == ' ' ? '\0' : ' ');
    if (before == std::string_view::npos || line[before] == separator_) return true;
  }
  return false;
}

void CsvParser::OnField(void* text, size_t size, void* parser) {
  auto& self = *static_cast<CsvParser*>(parser);
  if (self.count_ == self.fields_.size()) {
    self.fields_.emplace_back();
    self.untrimmed_.emplace_back();
  }
  const std::string_view field(static_cast<const char*>(text), size);
  self.untrimmed_[self.count_] = field;
  self.fields_[self.count_++] = Trim(field);
}

void CsvParser::OnRowEnd(int /*ending*/, void* parser) {
  static_cast<CsvParser*>(parser)->row_ended_ = true;
}

std::vector<std::string> SplitCsvLine(std::string_view line, char separator, bool quotes) {
  CsvParser parser(separator, quotes);
  if (!parser.Feed(line)) return {};
  parser.Finish();  // If the row goes on in the next line, the fields so far are returned.
  if (parser.is_row_blank()) return {};
  return {parser.fields().begin(), parser.fields().end()};
}

}  // namespace paddle_lite
