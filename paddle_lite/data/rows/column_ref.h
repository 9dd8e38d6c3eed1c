#pragma once

#include <string>

#include "paddle_lite/data/word_splitter.h"

namespace paddle_lite {

// Readers pass a JSON list, or a line's `__label__` words, as one field with this character before
// each item.
inline constexpr char kListMark = '\x1f';

// How a language model's running text is cut into samples.
struct Windows {
  int tokens = 0;  // The length of a window, or 0 if the column is not running text.
  TokensConfig::Unit unit = TokensConfig::CHARACTERS;
  bool shifted = false;  // Whether each window starts one token later, to serve as the target.
  const WordRules* rules = &kLatestWordRules;  // The encoder's, which loading a model may change.
};

// A column that a data layer reads.
struct ColumnRef {
  std::string name;
  int position = 0;  // Counted from 1, or 0 to find the column by name.
  // In the LINES format, a label column gets the `__label__` words, and another column the text.
  bool is_label = false;
  Windows windows = {};
  // In a folder of images, an image column gets the file's path, and another column its class.
  bool is_image = false;
  // If a file or a host's inputs lack the column, its fields are empty and there is no error.
  bool is_optional = false;
  // Whether white space at the ends of a JSON string, a quoted CSV field or a host's text is kept.
  // To a subword tokenizer it is part of the text.
  bool keeps_spaces = false;

  bool IsSameAs(const ColumnRef& other) const {
    return name == other.name && position == other.position && is_label == other.is_label &&
           windows.tokens == other.windows.tokens;
  }
  // For messages: `column "text"` or `column 3`.
  std::string Describe() const {
    return position > 0 ? "column " + std::to_string(position) : "column \"" + name + '"';
  }
};

}  // namespace paddle_lite
