// Decides whether a text file is CSV, JSON or plain lines.

#include <algorithm>
#include <optional>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/data/rows/csv_layout.h"
#include "paddle_lite/data/rows/csv_parser.h"
#include "paddle_lite/data/rows/format_readers.h"
#include "paddle_lite/data/rows/name_index.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// The first line that is not blank, or with `skip` a later one. Empty if there is none.
std::string_view PeekFilledLine(LineReader& lines, int skip = 0) {
  for (size_t ahead = 0; ahead < kLinesSearchedForHeader && lines.Peek(ahead) != nullptr; ++ahead) {
    const std::string_view line = Trim(*lines.Peek(ahead));
    if (!line.empty() && skip-- == 0) return line;
  }
  return {};
}

bool LooksLikeJson(LineReader& lines) {
  if (lines.StartsWith("[{\"")) return true;
  if (!lines.StartsWith("{\"")) return false;
  const std::string_view first = PeekFilledLine(lines);
  return first == "{" || IsJson(first);
}

// Whether the model reads just one text, which a whole line can be.
bool ReadsOneText(const std::vector<ColumnRef>& columns) {
  const auto first = std::ranges::find(columns, false, &ColumnRef::is_optional);
  return first != columns.end() && !first->is_label && first->position <= 1 &&
         std::ranges::all_of(columns, [&](const ColumnRef& column) {
           return column.is_optional || column.IsSameAs(*first);
         });
}

// A sentence such as "please, text, call me" also names the column "text". So a line with spaces
// after its commas is a header only if the next line has as many fields. A pipe cannot be asked for
// its next line, because its writer may be waiting for the answer to the first.
bool StartsWithHeader(const std::filesystem::path& path, LineReader& lines,
                      const ReadOptions& options, const std::vector<ColumnRef>& columns) {
  const std::string_view first = PeekFilledLine(lines);
  const HeaderGuess guess = GuessHeader(first, options, columns);
  if (guess.columns_named < CountNamedColumns(columns) || guess.columns_named == 0) return false;
  if (guess.field_count == 1 || LooksLikeFields(first)) return true;
  std::error_code unknown;
  return path != "-" && is_regular_file(path, unknown) &&
         GuessHeader(PeekFilledLine(lines, 1), options, columns).field_count == guess.field_count;
}

// How many lines stand above the header, if there is one near the top.
std::optional<size_t> FindHeaderNearTop(LineReader& lines, const ReadOptions& options,
                                        const std::vector<ColumnRef>& columns) {
  const int64_t named = CountNamedColumns(columns);
  for (size_t ahead = 0; named > 0 && ahead < kLinesSearchedForHeader && lines.Peek(ahead);
       ++ahead) {
    if (GuessHeader(*lines.Peek(ahead), options, columns).columns_named == named) return ahead;
  }
  return std::nullopt;
}

// Whether the rows below a header have one tag each, in groups with blank rows between them.
bool HasWordOnEachLine(LineReader& lines, size_t header, const ReadOptions& options,
                       const std::vector<ColumnRef>& columns) {
  constexpr size_t kRowsLookedAt = 300;
  const char separator = GuessHeader(*lines.Peek(header), options, columns).separator;
  const std::vector<std::string> names =
      SplitCsvLine(*lines.Peek(header), separator, /*quotes=*/true);
  const auto tags =
      NameIndex(names).Find(std::ranges::find(columns, true, &ColumnRef::is_tags)->name);
  bool has_groups = false;
  bool follows_blank = false;
  for (size_t ahead = header + 1; tags && ahead < kRowsLookedAt && lines.Peek(ahead); ++ahead) {
    // Between tabs, a quote is most likely a word.
    const std::vector<std::string> row =
        SplitCsvLine(*lines.Peek(ahead), separator, separator != '\t');
    if (row.size() == names.size()) {
      const std::string& tag = row[*tags];
      // A comma alone is a part of speech, and a bar may join the features of one word.
      const bool may_be_joined = tag.size() > 1 && tag.find_first_of(",;|") != std::string::npos;
      if (tag.find(' ') != std::string::npos || (tag.size() > 1 && tag.starts_with('[')) ||
          (may_be_joined && lines.Peek(ahead)->find(' ') != std::string::npos))
        return false;
    }
    has_groups = has_groups || (follows_blank && !row.empty());
    follows_blank = row.empty();
  }
  return has_groups;
}

}  // namespace

DataConfig::Format FormatOfEnding(const std::filesystem::path& path) {
  const std::string ending = FileEnding(path);
  if (ending == ".csv" || ending == ".tsv") return DataConfig::CSV;
  if (ending == ".jsonl" || ending == ".ndjson" || ending == ".json") return DataConfig::JSON_LINES;
  if (ending == ".conll" || ending == ".conllu" || ending == ".iob" || ending == ".iob2" ||
      ending == ".bio")
    return DataConfig::CONLL;
  return DataConfig::AUTO;
}

DataConfig::Format ChooseFormat(const std::filesystem::path& path, LineReader& lines,
                                const ReadOptions& options, const std::vector<ColumnRef>& columns,
                                const Notice& notice) {
  if (options.explicit_config.format() != DataConfig::AUTO) return options.explicit_config.format();
  const DataConfig::Format by_ending = FormatOfEnding(path);
  if (by_ending == DataConfig::CONLL) return by_ending;
  // Tagged words are often saved as .txt, .tsv or .csv. A tagger's input is then plain text.
  if (std::ranges::any_of(columns, &ColumnRef::is_tags) && by_ending != DataConfig::JSON_LINES &&
      !LooksLikeJson(lines)) {
    const std::optional<size_t> header = FindHeaderNearTop(lines, options, columns);
    if (header ? HasWordOnEachLine(lines, *header, options, columns) : FileEnding(path) != ".csv")
      return DataConfig::CONLL;
  }
  const DataConfig::Format inherited =
      options.config.format() == DataConfig::CONLL ? DataConfig::AUTO : options.config.format();
  if (inherited == DataConfig::AUTO && by_ending != DataConfig::AUTO) return by_ending;
  if (inherited == DataConfig::LINES && by_ending == DataConfig::AUTO) return DataConfig::LINES;
  if (inherited == DataConfig::JSON_LINES && lines.StartsWith("{")) return DataConfig::JSON_LINES;
  if (LooksLikeJson(lines)) return DataConfig::JSON_LINES;
  if (inherited == DataConfig::LINES) {
    if (FindHeaderNearTop(lines, options, columns)) return DataConfig::CSV;
    notice(
        fmt::format("{}: despite its name it is read as lines of text, as the training data "
                    "was; for a table, set {}",
                    lines.name(), ReadingOption("format: CSV")));
    return DataConfig::LINES;
  }
  if (by_ending == DataConfig::CSV) return DataConfig::CSV;
  if (by_ending != DataConfig::AUTO) return inherited;

  // From here on the file's name says nothing. Typed text is unlikely to be like the training file.
  const bool may_be_typed = path == "-" && CountNamedColumns(columns) > 0;
  if (inherited == DataConfig::CSV && !may_be_typed) return DataConfig::CSV;
  if (PeekFilledLine(lines).find(kLabelPrefix) != std::string::npos) return DataConfig::LINES;
  if (!ReadsOneText(columns)) return DataConfig::CSV;
  if (!StartsWithHeader(path, lines, options, columns)) return DataConfig::LINES;
  notice(fmt::format("{}: the first line is taken for a table's header; if it is text, set {}",
                     lines.name(), ReadingOption("format: LINES")));
  return DataConfig::CSV;
}

}  // namespace paddle_lite
