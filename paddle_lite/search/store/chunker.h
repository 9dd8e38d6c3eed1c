#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/search/store/document_text.h"

namespace paddle_lite {

class SubwordEncoder;

// A document's chunks follow each other without gaps, so together they are its text.
struct Chunk {
  // What is shown and embedded: the text without its headings and the white space at its ends.
  std::string_view Body() const;
  // The context, and then the body.
  std::string EmbeddedText() const;

  std::string text;
  size_t body = 0;    // The byte of `text` at which that starts.
  int64_t start = 0;  // The same in the document's text, in characters.
  int64_t line = 0;
  std::vector<std::string> headings = {};
  std::string context = {};  // The headings as they are embedded, which may be shortened.
};

std::string JoinHeadings(const std::vector<std::string>& headings);

// Cuts documents into chunks that a model reads whole. A chunk never goes past a heading. Within a
// section, chunks are about equally long, and end at the strongest break that allows that.
class Chunker {
 public:
  // `input` is the data layer that reads the text, with `prompt` in front.
  Chunker(const Node& input, std::string_view prompt);

  std::vector<Chunk> Cut(const DocumentText& document) const;

 private:
  // The byte at which each token starts. Without a subword tokenizer, words count as tokens.
  std::vector<size_t> TokenStarts(std::string_view text) const;
  // Shortens the headings to leave most of a chunk for its body, and returns their tokens.
  int64_t FitHeadings(std::vector<std::string>& headings) const;
  // The byte at which each chunk of a section's body ends.
  std::vector<size_t> FindEnds(std::string_view body, int64_t room) const;

  const SubwordEncoder* subwords_;  // May be null.
  int64_t room_;                    // For the tokens of the headings and the body.
};

}  // namespace paddle_lite
