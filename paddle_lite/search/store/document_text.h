// Reading the text and the headings of a document's file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace paddle_lite {

inline constexpr size_t kMaxDocumentBytes = 16 << 20;

struct Heading {
  // The bytes of the document's text that it takes.
  size_t begin = 0;
  size_t end = 0;
  int level = 0;  // From 1 for the outermost.
  std::string title = {};
};

struct DocumentText {
  std::string text;
  std::vector<Heading> headings = {};
  std::string title = {};  // One that is not a part of the text.
  // If the text is not the file's own: some of its offsets, with their lines in the file.
  std::vector<std::pair<size_t, int64_t>> lines = {};
};

enum class DocumentFormat : uint8_t { kText, kMarkdown, kHtml };

// By the file's ending.
std::optional<DocumentFormat> FormatOfDocument(const std::filesystem::path& path);

// `encoding` is as for a LineReader.
DocumentText ReadDocumentFile(const std::filesystem::path& path, DocumentFormat format,
                              const std::string& encoding);

// The text stays as it is.
DocumentText ParseMarkdown(std::string text);
// The text is what a browser would show, without menus.
DocumentText ParseHtml(std::string_view html);

}  // namespace paddle_lite
