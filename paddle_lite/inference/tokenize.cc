#include "paddle_lite/inference/tokenize.h"

#include "paddle_lite/data/encoders/subword_encoder.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {

std::vector<TextToken> TokenizeText(const Graph& graph, std::string_view text,
                                    bool add_special_tokens) {
  Require(IsValidUtf8(text), "expected UTF-8 text to tokenize");
  for (const int input : graph.inputs()) {
    const auto* encoder = graph.node(input).encoder->traits().subwords;
    if (encoder == nullptr) continue;
    const Tokenizer& tokenizer = encoder->tokenizer();
    TokenizeOptions options = encoder->Options();
    options.max_length = 0;
    options.applies_template = add_special_tokens;
    TokenizedText tokenized;
    tokenizer.Encode(text, {}, options, tokenized);
    std::vector<TextToken> tokens;
    tokens.reserve(tokenized.tokens.size());
    for (const auto& [id, bytes, type] : tokenized.tokens) {
      tokens.push_back({id, tokenizer.TokenOf(id),
                        bytes.begin == bytes.end && tokenizer.IsSpecial(id), bytes.begin,
                        bytes.end});
    }
    return tokens;
  }
  Fail("the model has no tokenizer: none of its data layers has a `subwords` block");
}

}  // namespace paddle_lite
