// Reads the regular expressions of ECMA-262, as JSON Schema has them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "paddle_lite/text/grammar/budget.h"
#include "paddle_lite/text/grammar/char_set.h"

namespace paddle_lite::grammar {

struct RegexNode {
  enum class Kind : uint8_t {
    kCharacter,
    kSequence,
    kChoice,
    kRepeat,
    kLookAhead,
    kWordBoundary,
    kStart,
    kEnd
  };

  Kind kind;
  std::vector<RegexNode> parts = {};
  uint32_t set = 0;  // A character's place in Regex::sets.
  uint32_t min = 0;  // How often the part is repeated.
  uint32_t max = 0;
  bool is_negated = false;  // Of a look-ahead or a word boundary.
};

struct Regex {
  RegexNode root;
  std::vector<CharSet> sets;  // No two are equal.
  bool has_word_boundary = false;
};

// What \w matches.
CharSet WordCharacters();

// Throws on a malformed pattern, and on back-references and look-behinds.
Regex ParseRegex(std::string_view pattern, Budget& budget);

}  // namespace paddle_lite::grammar
