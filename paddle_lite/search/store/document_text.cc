#include "paddle_lite/search/store/document_text.h"

#include <cmark.h>

#include <algorithm>
#include <memory>

#include "base/check.h"
#include "paddle_lite/data/rows/line_reader.h"
#include "paddle_lite/io/document_module.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

// Each with its ending, which is LF, CRLF or CR.
std::vector<std::string_view> LinesOfMarkdown(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// Site generators put settings between two lines of dashes, which Markdown would take for a
// heading. Returns how many lines those take.
size_t ReadFrontMatter(std::span<const std::string_view> lines, std::string& title) {
  const auto is_fence = [](std::string_view line) { return Trim(line) == "---"; };
  if (lines.size() < 2 || !is_fence(lines[0]) || Trim(lines[1]).empty()) return 0;
  const auto closing = std::find_if(lines.begin() + 1, lines.end(), is_fence);
  if (closing == lines.end()) return 0;
  for (const std::string_view line : std::span(lines.begin(), closing)) {
    constexpr std::string_view kKey = "title:";
    if (!line.starts_with(kKey)) continue;
    title = Trim(line.substr(kKey.size()));
    if (title.starts_with('>') || title.starts_with('|'))
      title.clear();  // It is on the next lines.
    if (title.size() > 1 && (title[0] == '"' || title[0] == '\'') && title.back() == title[0])
      title = title.substr(1, title.size() - 2);
  }
  return closing + 1 - lines.begin();
}

std::string TitleOfHeading(cmark_node* heading) {
  const std::unique_ptr<cmark_iter, void (*)(cmark_iter*)> walk(
      LAZY_FUNCTION(cmark_iter_new)(heading), LAZY_FUNCTION(cmark_iter_free));
  std::string title;
  while (LAZY_FUNCTION(cmark_iter_next)(walk.get()) != CMARK_EVENT_DONE) {
    cmark_node* node = LAZY_FUNCTION(cmark_iter_get_node)(walk.get());
    const cmark_node_type type = LAZY_FUNCTION(cmark_node_get_type)(node);
    if (type == CMARK_NODE_TEXT || type == CMARK_NODE_CODE)
      title += LAZY_FUNCTION(cmark_node_get_literal)(node);
    if (type == CMARK_NODE_SOFTBREAK) title += ' ';
  }
  return std::string(Trim(title));
}

bool IsUnderline(std::string_view line) {
  line = Trim(line);
  return !line.empty() && line.find_first_not_of("=-") == std::string_view::npos;
}

}  // namespace

std::optional<DocumentFormat> FormatOfDocument(const std::filesystem::path& path) {
  const std::string ending = FileEnding(path);
  if (ending == ".txt" || ending == ".text" || ending == ".rst") return DocumentFormat::kText;
  if (ending == ".md" || ending == ".markdown" || ending == ".mdx")
    return DocumentFormat::kMarkdown;
  if (ending == ".html" || ending == ".htm" || ending == ".xhtml") return DocumentFormat::kHtml;
  return std::nullopt;
}

DocumentText ReadDocumentFile(const std::filesystem::path& path, DocumentFormat format,
                              const std::string& encoding) {
  std::string text;
  if (format == DocumentFormat::kHtml) {
    InputFile(path).Append(kMaxDocumentBytes + 1, text);  // A page names its own encoding.
  } else {
    LineReader lines(path, encoding);
    for (std::string line; text.size() <= kMaxDocumentBytes && lines.Next(line);) text += line;
  }
  Require(text.size() <= kMaxDocumentBytes, "a document may have at most {} bytes",
          kMaxDocumentBytes);
  if (format == DocumentFormat::kHtml) return ParseHtml(text);
  if (format == DocumentFormat::kMarkdown) return ParseMarkdown(std::move(text));
  return {std::move(text)};
}

DocumentText ParseMarkdown(std::string text) {
  DocumentText document{std::move(text)};
  const std::vector<std::string_view> all = LinesOfMarkdown(document.text);
  const auto lines = std::span(all).subspan(ReadFrontMatter(all, document.title));
  if (lines.empty()) return document;
  const auto offset_of = [&](size_t line) {
    return line < lines.size() ? static_cast<size_t>(lines[line].data() - document.text.data())
                               : document.text.size();
  };
  const std::unique_ptr<cmark_node, void (*)(cmark_node*)> tree(
      LAZY_FUNCTION(cmark_parse_document)(lines[0].data(), document.text.size() - offset_of(0),
                                          CMARK_OPT_DEFAULT),
      LAZY_FUNCTION(cmark_node_free));
  size_t unread = 0;
  for (cmark_node* block = LAZY_FUNCTION(cmark_node_first_child)(tree.get()); block != nullptr;
       block = LAZY_FUNCTION(cmark_node_next)(block)) {
    const int level = LAZY_FUNCTION(cmark_node_get_heading_level)(block);
    const auto first = static_cast<size_t>(LAZY_FUNCTION(cmark_node_get_start_line)(block) - 1);
    if (level == 0 || first < unread || first >= lines.size()) continue;
    // The end that cmark gives for an underlined heading may be a line too late.
    const auto end = static_cast<size_t>(LAZY_FUNCTION(cmark_node_get_end_line)(block));
    size_t last = first;
    while (last + 1 < std::min(end, lines.size()) && !IsUnderline(lines[last])) ++last;
    unread = last + 1;
    document.headings.push_back(
        {offset_of(first), offset_of(unread), level, TitleOfHeading(block)});
  }
  return document;
}

}  // namespace paddle_lite
