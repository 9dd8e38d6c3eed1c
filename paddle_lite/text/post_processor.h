#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "paddle_lite/text/json_options.h"
#include "paddle_lite/text/token.h"

namespace paddle_lite::subwords {

// Puts special tokens around one text or a pair, as in "[CLS] A [SEP] B [SEP]", and gives each
// token its type.
class PostProcessor {
 public:
  PostProcessor() = default;
  PostProcessor(const Json& json, int32_t id_count);

  // Whether a token's offsets leave out the spaces at its ends.
  bool trims_offsets() const { return trims_offsets_; }
  // How many tokens Apply adds.
  size_t CountAdded(bool is_pair) const { return is_pair ? pair_.size() - 2 : single_.size() - 1; }
  // How many tokens Apply puts after a single text.
  size_t CountClosing() const;
  // How many tokens at the start of `first` repeat those that Apply puts before it: all, or none.
  size_t CountRepeatedStart(std::span<const Token> first, bool is_pair) const;

  void Apply(std::span<const Token> first, std::span<const Token> second, bool is_pair,
             std::vector<Token>& tokens) const;

 private:
  // In a template, these two ids stand for the texts.
  static constexpr int32_t kFirstText = -1;
  static constexpr int32_t kSecondText = -2;
  struct Item {
    int32_t id = 0;
    int32_t type = 0;
  };
  using Template = std::vector<Item>;

  static Template ReadTemplate(const JsonOptions& step, const char* key, int32_t id_count);
  void ReadClsAndSep(const JsonOptions& step, int32_t id_count);

  Template single_ = {{kFirstText, 0}};
  Template pair_ = {{kFirstText, 0}, {kSecondText, 1}};
  bool trims_offsets_ = false;
};

}  // namespace paddle_lite::subwords
