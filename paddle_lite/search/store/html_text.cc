// The text of a web page.

#include <libxml/HTMLparser.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>

#include "base/check.h"
#include "paddle_lite/io/document_module.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/search/store/document_text.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite {
namespace {

std::string_view ViewOfXml(const xmlChar* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

bool IsShownElement(const xmlNode& element) {
  static const std::set<std::string_view> kUnseen = {"iframe", "nav",   "noscript", "script",
                                                     "select", "style", "svg",      "template"};
  for (const xmlAttr* each = element.properties; each != nullptr; each = each->next) {
    if (ViewOfXml(each->name) == "hidden") return false;
    if (ViewOfXml(each->name) != "style" || each->children == nullptr) continue;
    std::string style = FoldCase(ViewOfXml(each->children->content));
    std::erase(style, ' ');
    if (style.find("display:none") != std::string::npos) return false;
  }
  return !kUnseen.contains(ViewOfXml(element.name));
}

// What sets an element apart from the text around it.
std::string_view GapAroundElement(std::string_view name) {
  static const std::set<std::string_view> kParagraphs = {
      "address",  "article", "aside",   "blockquote", "details", "div",  "dl",
      "fieldset", "figure",  "footer",  "form",       "h1",      "h2",   "h3",
      "h4",       "h5",      "h6",      "header",     "hr",      "main", "ol",
      "p",        "pre",     "section", "table",      "ul"};
  static const std::set<std::string_view> kLines = {"br",         "caption", "center",  "dd", "dt",
                                                    "figcaption", "li",      "summary", "tr"};
  if (kParagraphs.contains(name)) return "\n\n";
  if (kLines.contains(name)) return "\n";
  return name == "td" || name == "th" || name == "button" ? " " : "";
}

class PageReader {
 public:
  DocumentText Read(const xmlNode* first) {
    ReadNodes(first, 0, /*keeps_spaces=*/false);
    return std::move(page_);
  }

 private:
  void ReadNodes(const xmlNode* node, int depth, bool keeps_spaces) {
    // libxml2 stops reading a little further down, without a word.
    constexpr int kMaxDepth = 250;
    Require(depth <= kMaxDepth, "its elements are nested more than {} deep", kMaxDepth);
    for (; node != nullptr; node = node->next) {
      if (node->type == XML_TEXT_NODE) AddText(ViewOfXml(node->content), keeps_spaces);
      if (node->type != XML_ELEMENT_NODE) continue;
      const std::string_view name = ViewOfXml(node->name);
      // An element that is not shown is read too, since it may be what is nested too deep.
      if (name == "title" || !IsShownElement(*node)) {
        PageReader aside;
        aside.ReadNodes(node->children, depth + 1, /*keeps_spaces=*/false);
        if (name == "title" && page_.title.empty()) page_.title = aside.page_.text;
        continue;
      }
      ReadElement(*node, name, depth, keeps_spaces || name == "pre");
    }
  }

  void ReadElement(const xmlNode& element, std::string_view name, int depth, bool keeps_spaces) {
    const std::string_view gap = GapAroundElement(name);
    WidenGap(gap);
    if (gap.starts_with('\n')) line_ = element.line;
    const size_t before = page_.text.size();
    const size_t headings_before = page_.headings.size();
    ReadNodes(element.children, depth + 1, keeps_spaces);
    WidenGap(gap);
    if (name.size() != 2 || name[0] != 'h' || name[1] < '1' || name[1] > '6') return;
    std::string title(Trim(std::string_view(page_.text).substr(before)));
    if (title.empty() || page_.headings.size() > headings_before) return;
    const size_t begin = page_.text.find(title[0], before);
    std::ranges::replace(title, '\n', ' ');
    if (title.ends_with("¶")) title.resize(title.size() - 2);  // Sphinx's link to the heading.
    page_.headings.push_back({begin, page_.text.size(), name[1] - '0', std::string(Trim(title))});
  }

  void WidenGap(std::string_view gap) {
    if (gap.size() > gap_.size() || (gap == "\n" && gap_ == " ")) gap_ = gap;
  }

  void AddText(std::string_view bytes, bool keeps_spaces) {
    for (const char c : subwords::RepairUtf8(bytes)) {
      if (!keeps_spaces && Trim({&c, 1}).empty()) {
        WidenGap(" ");
        continue;
      }
      if (!page_.text.empty()) page_.text += gap_;
      gap_ = "";
      if (page_.lines.empty() || page_.lines.back().second != line_)
        page_.lines.emplace_back(page_.text.size(), line_);
      page_.text += c;
    }
  }

  DocumentText page_;
  std::string_view gap_;  // It is written only if more text follows.
  int64_t line_ = 1;
};

}  // namespace

DocumentText ParseHtml(std::string_view html) {
  // libxml2 stops reading, without a word, at a text or a script of ten million bytes.
  constexpr size_t kMaxPageBytes = 8 << 20;
  Require(html.size() <= kMaxPageBytes, "a page may have at most {} bytes", kMaxPageBytes);
  static std::once_flag is_ready;
  std::call_once(is_ready, LAZY_FUNCTION(xmlInitParser));
  if (html.starts_with(kByteOrderMark)) html.remove_prefix(kByteOrderMark.size());
  const bool is_utf16 = html.starts_with("\xFF\xFE") || html.starts_with("\xFE\xFF");
  Require(is_utf16 || html.find('\0') == std::string_view::npos, "expected text, got a NUL byte");
  // Without a <meta charset> at the very top, libxml2 would take UTF-8 for Latin-1.
  const bool is_utf8 = IsValidUtf8(html);
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> tree(
      LAZY_FUNCTION(htmlReadMemory)(html.data(), static_cast<int>(html.size()), nullptr,
                                    is_utf8 ? "UTF-8" : nullptr,
                                    HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                                        (is_utf8 ? HTML_PARSE_IGNORE_ENC : 0)),
      LAZY_FUNCTION(xmlFreeDoc));
  return PageReader().Read(tree ? tree->children : nullptr);
}

}  // namespace paddle_lite
