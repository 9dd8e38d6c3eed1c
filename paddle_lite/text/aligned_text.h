// Text on its way through a tokenizer. Each byte remembers where in the user's text it came from,
// which gives the tokens their offsets.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/check.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite::subwords {

struct AlignedView {
  std::string_view text;
  const ByteRange* origins = nullptr;  // For each byte, its character or characters in the input.

  AlignedView Slice(size_t begin, size_t end) const {
    return {text.substr(begin, end - begin), origins + begin};
  }
  // Requires begin < end.
  ByteRange OriginOf(size_t begin, size_t end) const {
    return {origins[begin].begin, origins[end - 1].end};
  }
};

// A list of non-empty words, which is built by appending to the last one.
class AlignedWords {
 public:
  // `max_bytes` stops a tokenizer whose steps blow a text up, each multiplying it again.
  void Reset(size_t max_bytes) {
    text_.clear();
    origins_.clear();
    starts_.assign(1, 0);
    max_bytes_ = max_bytes;
  }

  void Append(AlignedView part) {
    CheckRoom(part.text.size());
    text_ += part.text;
    origins_.insert(origins_.end(), part.origins, part.origins + part.text.size());
  }
  void Append(std::string_view bytes, ByteRange origin) {
    CheckRoom(bytes.size());
    for (const char byte : bytes) {
      text_.push_back(byte);
      origins_.push_back(origin);
    }
  }
  // Does nothing if the last word is still empty.
  void EndWord() {
    if (text_.size() > starts_.back()) starts_.push_back(text_.size());
  }

  size_t size() const { return starts_.size() - 1; }
  AlignedView operator[](size_t word) const {
    return all().Slice(starts_[word], starts_[word + 1]);
  }
  AlignedView all() const { return {text_, origins_.data()}; }

 private:
  void CheckRoom(size_t more) const {
    Require(text_.size() + more <= max_bytes_, "the tokenizer expands the text to over {} bytes",
            max_bytes_);
  }

  std::string text_;
  std::vector<ByteRange> origins_;
  std::vector<size_t> starts_ = {0};
  size_t max_bytes_ = 0;
};

// A normalizer or a pre-tokenizer. It rewrites one non-empty word into `out`. A pre-tokenizer also
// splits it, by calling EndWord between the parts.
using TextStep = std::function<void(AlignedView word, AlignedWords& out)>;
using TextSteps = std::vector<TextStep>;

// Runs steps over a text, back and forth between two buffers that it reuses.
class StepRunner {
 public:
  // The result is valid until the next call.
  const AlignedWords& Run(std::span<const TextStep> steps, AlignedView text, size_t max_bytes) {
    AlignedWords* in = &buffers_.front();
    AlignedWords* out = &buffers_.back();
    in->Reset(max_bytes);
    steps.empty() || text.text.empty() ? in->Append(text) : steps[0](text, *in);
    in->EndWord();
    for (size_t step = 1; step < steps.size(); ++step, std::swap(in, out)) {
      out->Reset(max_bytes);
      for (size_t word = 0; word < in->size(); ++word) {
        steps[step]((*in)[word], *out);
        out->EndWord();
      }
    }
    return *in;
  }

 private:
  std::array<AlignedWords, 2> buffers_;
};

}  // namespace paddle_lite::subwords
