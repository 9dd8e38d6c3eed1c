// Added tokens are cut out of a text whole, before the subword model sees it. The special ones
// among them are control tokens, such as [SEP].
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/aligned_text.h"
#include "paddle_lite/text/json_options.h"
#include "paddle_lite/text/token_table.h"

namespace paddle_lite::subwords {

struct AddedToken {
  // Reads all but the id.
  explicit AddedToken(const JsonOptions& options);
  Json ToJson() const;

  int32_t id = kNoToken;
  std::string content;
  bool special = false;
  bool normalized = false;   // Whether it is looked for after the normalizer, or before it.
  bool single_word = false;  // Whether it counts only with no letter or digit next to it.
  bool lstrip = false;       // Whether it swallows the white space before it.
  bool rstrip = false;
};

class AddedTokenFinder {
 public:
  struct Match {
    int32_t id = 0;
    size_t begin = 0;
    size_t end = 0;
  };

  // Looks for `token`, which must outlive this, by the given spelling.
  void Add(std::string_view spelling, const AddedToken& token);
  // Call it after the last Add.
  void Finish() { spellings_.Finish(); }

  // The leftmost match at or after `from`, and of those the longest. Unless `finds_special` is set,
  // a special token counts only if it comes from within one of the `control_ranges`.
  std::optional<Match> Find(AlignedView aligned, size_t from, bool finds_special,
                            std::span<const ByteRange> control_ranges) const;

 private:
  TokenTable spellings_;  // Its ids index tokens_.
  std::vector<const AddedToken*> tokens_;
  std::bitset<256> first_bytes_;
  bool has_ordinary_ = false;
};

}  // namespace paddle_lite::subwords
