#include "paddle_lite/search/store/document_text.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "paddle_lite/search/store/keywords.h"

namespace paddle_lite {
namespace {

// Each heading's level, title, and the text that it takes.
std::vector<std::string> DescribeHeadings(const DocumentText& document) {
  std::vector<std::string> headings;
  headings.reserve(document.headings.size());
  for (const auto& [begin, end, level, title] : document.headings)
    headings.push_back(std::to_string(level) + title + '|' +
                       document.text.substr(begin, end - begin));
  return headings;
}

TEST(DocumentTextTest, MarkdownHasHeadingsOnlyWhereARendererShowsThem) {
  const DocumentText document = ParseMarkdown(
      "---\ntitle: \"Guide\"\n---\n# The `k` *flag* #\r\ntext\n\n```sh\n# a "
      "comment\n```\nTwo\nlines\n---\nmore\n> # quoted\n### End");
  EXPECT_EQ(document.title, "Guide");
  EXPECT_THAT(DescribeHeadings(document),
              testing::ElementsAre("1The k flag|# The `k` *flag* #\r\n",
                                   "2Two lines|Two\nlines\n---\n", "3End|### End"));
}

TEST(DocumentTextTest, APageGivesWhatABrowserShows) {
  const DocumentText page = ParseHtml(
      "<!doctype html><title>Caf\u00e9</title><style>p {}</style>\n<nav>Home</nav><h1>A "
      "<b>big</b>\n one</h1>\n"
      "<p>x &lt; y<br>z<script>alert(1)</script><p "
      "hidden>no<p style='display: none'>no<table><tr><td>1<td>2<tr><td>3</table><pre> a\n  "
      "b</pre>");
  EXPECT_EQ(page.title, "Caf\u00e9");
  EXPECT_EQ(page.text, "A big one\n\nx < y\nz\n\n1 2\n3\n\n a\n  b");
  EXPECT_THAT(DescribeHeadings(page), testing::ElementsAre("1A big one|A big one"));
  EXPECT_EQ(ParseHtml("<meta charset=windows-1252><p>caf\xE9 \x80").text, "caf\u00e9 \u20ac");
  EXPECT_EQ(ParseHtml("").text, "");
  std::string deep;
  for (int i = 0; i < 1000; ++i) deep += "<div>";
  EXPECT_THAT([&] { ParseHtml(deep + "lost"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("nested")));
}

TEST(DocumentTextTest, TermsIgnoreCaseAndAccentsAndPairUnspacedCharacters) {
  std::string forms;
  for (const Term& term :
       FindTerms("\u0141\u00f3d\u017a v2.3 Z\u00fcrich, Zu\u0308rich \uff25RR-40\u00ad21 "
                 "\u6771\u4eac\u90fd\u3002\u043c\u043e\u0439 \"*"))
    forms += term.form + ' ';
  EXPECT_EQ(forms,
            "lodz 2 3 zurich zurich err 4021 \u6771 \u6771\u4eac \u4eac \u4eac\u90fd \u90fd "
            "\u043c\u043e\u0439 ");
}

}  // namespace
}  // namespace paddle_lite
