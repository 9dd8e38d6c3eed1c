#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "paddle_lite/text/grammar/matcher.h"

namespace paddle_lite::grammar {

using Texts = std::vector<std::string>;

// Each byte that UTF-8 has, and some tokens that cross the parts of JSON or of a character.
inline std::shared_ptr<const TokenTrie> TestTrie() {
  static const auto kTrie = [] {
    Texts tokens = {"",    "ab",    "aab",   "ba",  "Ab",   " a",    " Ab",         "é",  "\xA9\"",
                    "a\"", "\"a\"", "\",\"", "\"]", "\":",  "\"}",   "\"a\",\"a\"", "12", "1,",
                    "1,1", "1]",    "],[",   ", ",  "true", "\\u00", "ab"};
    for (int byte = 0; byte <= 0xF4; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
    return std::make_shared<const TokenTrie>(std::move(tokens));
  }();
  return kTrie;
}

inline Matcher StartMatcher(GrammarBuilder builder, GrammarBuilder::Rule rule,
                            size_t cache_bytes = Automaton::kDefaultCacheBytes) {
  return {std::make_shared<Automaton>(std::move(builder).Build(rule), TestTrie(), cache_bytes),
          true};
}

inline Matcher SchemaMatcher(std::string_view schema, bool closes_objects = false,
                             size_t cache_bytes = Automaton::kDefaultCacheBytes) {
  GrammarBuilder builder;
  const auto rule = builder.JsonSchema(schema, closes_objects);
  return StartMatcher(std::move(builder), rule, cache_bytes);
}

inline Matcher RegexMatcher(std::string_view pattern) {
  GrammarBuilder builder;
  const auto rule = builder.Regex(pattern);
  return StartMatcher(std::move(builder), rule);
}

inline void ExpectTexts(const Matcher& start, const Texts& fitting, const Texts& others) {
  const auto fits = [&](const std::string& text) {
    Matcher matcher = start;
    return matcher.AcceptBytes(text) && matcher.CanEnd();
  };
  for (const std::string& text : fitting) EXPECT_TRUE(fits(text)) << text;
  for (const std::string& text : others) EXPECT_FALSE(fits(text)) << text;
}

// Expects that each text is allowed up to its last byte, and no further.
inline void ExpectStopsAtLastByte(const Matcher& start, const Texts& texts) {
  for (const std::string_view text : texts) {
    Matcher matcher = start;
    EXPECT_TRUE(matcher.AcceptBytes(text.substr(0, text.size() - 1))) << text;
    EXPECT_FALSE(matcher.AcceptBytes(text.substr(text.size() - 1))) << text;
  }
}

template <typename Body>
std::string RefusalOf(const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was refused";
}

}  // namespace paddle_lite::grammar
