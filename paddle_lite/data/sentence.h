#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// A text, and where its words are.
struct Sentence {
  struct Word {
    size_t begin;
    size_t end;
  };

  // A field that is a list gives its items, with spaces between them. Any other is cut into words
  // and punctuation marks. An apostrophe starts a word, as in the "'s" of CoNLL's data.
  static Sentence Of(std::string_view field);
  static Sentence OfWords(std::span<const std::string> words);
  // `words` are parts of `text`, in their order.
  static Sentence Locate(std::span<const std::string> words, std::string_view text);
  // Whether the field lists its words, and so needs no cutting.
  static bool IsList(std::string_view field);

  int64_t size() const { return std::ssize(words); }
  // The text from the word `first` up to, but not including, the word `end`.
  std::string_view Text(int64_t first, int64_t end) const {
    return std::string_view(text).substr(words[first].begin,
                                         words[end - 1].end - words[first].begin);
  }
  std::string_view operator[](int64_t word) const { return Text(word, word + 1); }
  // Those words as a field that is a list.
  std::string ToField(int64_t first, int64_t end) const;

  std::string text;
  std::vector<Word> words;
};

// The step of a sequence at which each word of a sentence starts.
struct WordAlignment {
  static constexpr int32_t kNoStep = -1;  // For a word that has no token, or that was cut off.

  std::vector<int32_t> steps;
  int64_t length = 0;  // Of the sequence.
  bool was_truncated = false;
};

}  // namespace paddle_lite
