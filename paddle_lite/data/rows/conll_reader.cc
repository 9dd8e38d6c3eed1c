#include "paddle_lite/data/rows/format_readers.h"

#include <algorithm>
#include <array>

#include "base/check.h"
#include "paddle_lite/data/rows/csv_layout.h"
#include "paddle_lite/data/rows/csv_parser.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::array<std::string_view, 10> kConlluFields = {
    "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"};

bool IsDocumentMark(std::string_view line) { return line.starts_with("-DOCSTART-"); }

// Such as 3; or in CoNLL-U, 3-4 for a multi-word token and 3.1 for an empty node.
bool IsWordNumber(std::string_view field) {
  return field.find_first_of("0123456789") == 0 &&
         field.find_first_not_of("0123456789-.") == std::string_view::npos;
}

bool IsUsualFieldName(std::string_view name, bool of_tags) {
  constexpr std::array kOfWords = {"word", "words", "token", "tokens", "text", "form"};
  constexpr std::array kOfTags = {"tag", "tags", "label", "labels", "ner", "ner_tags"};
  return std::ranges::count(of_tags ? kOfTags : kOfWords, name) > 0;
}

bool IsInQuotes(const std::string& field) {
  return field.size() > 1 && field.starts_with('"') && field.ends_with('"');
}

// A spreadsheet quotes the words " and , or else all fields. In other files a quote is text.
void RemoveSpreadsheetQuotes(std::vector<std::string>& parts) {
  const bool are_all_quoted = std::ranges::all_of(parts, IsInQuotes);
  for (std::string& part : parts) {
    if (!IsInQuotes(part) || (!are_all_quoted && part.find_first_of(",\"", 1) + 1 == part.size()))
      continue;
    const std::vector<std::string> inner = SplitCsvLine(part, '\t', /*quotes=*/true);
    if (inner.size() == 1 || part.size() == 2) part = inner.empty() ? "" : inner[0];
  }
  std::erase(parts, "");
}

class ConllReader : public RowReader {
 public:
  ConllReader(LineReader source, std::vector<ColumnRef> columns)
      : RowReader(std::move(source)), columns_(std::move(columns)) {
    ReadHeader();
    FindLayout();
    if (width_ == 0) return;
    indices_.reserve(columns_.size());
    for (const ColumnRef& column : columns_) indices_.push_back(IndexOf(column));
  }

  bool Next(std::vector<std::string>& fields) override {
    fields.assign(columns_.size(), "");
    bool has_words = false;
    while (lines().Next(line_)) {
      const std::vector<std::string> parts = Split(line_);
      if (parts.empty() || IsDocumentMark(line_)) {
        if (has_words) break;
        continue;
      }
      if (IsNoWord(parts, /*starts_sentence=*/!has_words)) continue;
      if (parts.size() != width_) {
        lines().FailAt(
            lines().number(),
            fmt::format("expected {} fields, as the first word has, got {}", width_, parts.size()));
      }
      if (has_words && is_numbered_ && parts[0] == first_number_)
        lines().FailAt(lines().number(), "expected a blank line before a new sentence");
      if (!std::exchange(has_words, true)) {
        MarkRowStart();
        first_number_ = parts[0];
      }
      Append(parts, fields);
    }
    return has_words;
  }

 private:
  static constexpr size_t kLinesLookedAt = 200;

  // The lines near the top show the separator, whether the words are numbered, and which field has
  // spans.
  void FindLayout() {
    const bool reads_tags = std::ranges::any_of(columns_, &ColumnRef::is_label);
    for (size_t ahead = 0; ahead < kLinesLookedAt && lines().Peek(ahead) != nullptr; ++ahead) {
      const std::string& line = *lines().Peek(ahead);
      if (Trim(line).empty() || line.starts_with('#') || IsDocumentMark(line)) continue;
      if (width_ == 0 && separator_ == ' ' && Trim(line).find('\t') != std::string_view::npos)
        separator_ = '\t';
      const std::vector<std::string> parts = Split(line);
      if (parts.empty()) continue;
      if (width_ == 0) width_ = parts.size();
      is_numbered_ = is_numbered_ && width_ > (reads_tags ? 2 : 1) && IsWordNumber(parts[0]);
      for (size_t i = 2; i < std::min(parts.size(), span_field_); ++i) {
        if (parts[i].starts_with("B-") || parts[i].starts_with("I-")) span_field_ = i;
      }
    }
    Require(width_ > 0 || lines().Peek(kLinesLookedAt) == nullptr,
            "{}: expected a word within the first {} lines", name(), kLinesLookedAt);
  }

  // Where spaces separate the fields, so do tabs. Only a header shows commas or semicolons.
  std::vector<std::string> Split(std::string line) const {
    if (separator_ != ' ' && separator_ != '\t')
      return SplitCsvLine(line, separator_, /*quotes=*/true);
    std::ranges::replace(line, '\t', separator_);
    std::vector<std::string> parts = SplitList(line, separator_);
    if (separator_ == '\t') RemoveSpreadsheetQuotes(parts);
    return parts;
  }

  // A header with the model's own names may stand below a title. One with usual names is line 1.
  void ReadHeader() {
    const auto is_named = [this](const ColumnRef& column) {
      return column.is_optional || std::ranges::count(header_, FoldCase(column.name)) > 0;
    };
    const bool reads_tags = std::ranges::any_of(columns_, &ColumnRef::is_label);
    for (size_t ahead = 0; ahead < (reads_tags ? kLinesSearchedForHeader : 1); ++ahead) {
      const std::string* line = lines().Peek(ahead);
      if (line == nullptr) break;
      if (line->starts_with('#')) continue;
      for (const char separator : {'\t', ',', ';', ' '}) {
        separator_ = separator;
        header_ = Split(FoldCase(*line));
        const bool has_own_names = reads_tags && std::ranges::all_of(columns_, is_named);
        const bool has_usual_names = ahead == 0 && FindInHeader({}) < header_.size() &&
                                     FindInHeader({.is_label = true}) < header_.size();
        if (header_.size() < 2 || !(has_own_names || has_usual_names)) continue;
        for (size_t skipped = 0; skipped <= ahead; ++skipped) lines().Next(line_);
        if (separator == '\t') separator_ = ' ';  // The words' lines decide between these two.
        return;
      }
    }
    separator_ = ' ';
    header_.clear();
  }

  // Gives the header's size if it lacks the column.
  size_t FindInHeader(const ColumnRef& column) const {
    auto found = std::ranges::find(header_, FoldCase(column.name));
    if (column.name.empty() ||
        (found == header_.end() && IsUsualFieldName(column.name, column.is_label))) {
      found = std::ranges::find_if(header_, [&](const std::string& field) {
        return IsUsualFieldName(field, column.is_label);
      });
    }
    return found - header_.begin();
  }

  // Gives `width_` for an optional column, unless it is the tags and the file has some.
  size_t IndexOf(const ColumnRef& column) {
    if (column.is_optional && (!column.is_label || width_ == 1)) return width_;
    if (column.position > 0) {
      Require(std::cmp_less_equal(column.position, width_),
              "{}: there is no {}: the last is column {}", name(), column.Describe(), width_);
      return column.position - 1;
    }
    if (const size_t in_header = FindInHeader(column);
        in_header < header_.size() && header_.size() == width_)
      return in_header;
    const bool is_conllu = is_numbered_ && width_ == kConlluFields.size();
    const size_t named =
        std::ranges::find(kConlluFields, FoldCase(column.name)) - kConlluFields.begin();
    if (is_conllu && named < kConlluFields.size()) return named;
    if (column.is_label) {
      Require(width_ > 1,
              "{}: expected a word and its tag on each line, with a tab or a space between them",
              name());
      if (!is_numbered_) return width_ - 1;
      return is_conllu ? 3 : (span_field_ < width_ ? span_field_ : 2);
    }
    if (word_column_.empty()) word_column_ = column.name;
    Require(
        column.name == word_column_,
        "{}: a CoNLL file has no column names; its words are \"{}\", so choose {} by `position`",
        name(), word_column_, column.Describe());
    return is_numbered_ ? 1 : 0;
  }

  // Without numbers, "#" may also be a word.
  bool IsNoWord(const std::vector<std::string>& parts, bool starts_sentence) const {
    if (is_numbered_)
      return line_.starts_with('#') ||
             (IsWordNumber(parts[0]) && parts[0].find_first_of("-.") != std::string::npos);
    if (!starts_sentence || !line_.starts_with('#')) return false;
    // "# newdoc" has two fields too, but a tag does not start with a small letter.
    return parts.size() != width_ ||
           (separator_ == ' ' && (line_.find('=') != std::string::npos ||
                                  (parts.back()[0] >= 'a' && parts.back()[0] <= 'z')));
  }

  void Append(const std::vector<std::string>& parts, std::vector<std::string>& fields) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (indices_[i] == width_) continue;
      if (columns_[i].is_tags && parts[indices_[i]].find(' ') != std::string::npos) {
        FailAtRow(
            fmt::format("expected one word and one tag on each line, got \"{:.60}\"; a table of "
                        "sentences needs a header with {}",
                        parts[indices_[i]], columns_[i].Describe()));
      }
      if (!columns_[i].JoinsLists()) fields[i] += kListMark;
      if (columns_[i].JoinsLists() && !fields[i].empty()) fields[i] += ' ';
      fields[i] += parts[indices_[i]];
      if (fields[i].size() > kMaxLineBytes)
        FailAtRow(fmt::format("a sentence may have at most {} MiB; a blank line ends one",
                              kMaxLineBytes >> 20));
    }
  }

  std::vector<ColumnRef> columns_;
  std::vector<std::string> header_;  // Case folded. Empty if the file has none.
  std::vector<size_t> indices_;
  std::string word_column_;
  size_t width_ = 0;  // The number of fields on a word's line.
  char separator_ = ' ';
  bool is_numbered_ = true;
  size_t span_field_ = SIZE_MAX;  // The first after the second that has tags such as B-PER.
  std::string first_number_;      // Of the current sentence.
  std::string line_;
};

}  // namespace

std::unique_ptr<RowReader> OpenConll(LineReader lines, const std::vector<ColumnRef>& columns) {
  return std::make_unique<ConllReader>(std::move(lines), columns);
}

}  // namespace paddle_lite
