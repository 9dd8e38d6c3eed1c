// The normalizers, pre-tokenizers and decoders of a tokenizer.json.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/aligned_text.h"
#include "paddle_lite/text/json_options.h"

namespace paddle_lite::subwords {

TextSteps MakeNormalizers(const Json& json);
TextSteps MakePreTokenizers(const Json& json);

// Character by character, so a final sigma gets no special form.
void Lowercase(AlignedView word, AlignedWords& out);

// NFD by default. `compatible` adds the K of NFKD and NFKC, and `composed` turns the D into a C.
TextStep MakeUnicodeNormalizer(bool compatible, bool composed);

// SentencePiece's own normalizer, from a Precompiled step.
TextStep MakeCharsmapNormalizer(const JsonOptions& step);

// The options of a Metaspace step, which is both a pre-tokenizer and a decoder.
struct MetaspaceOptions {
  explicit MetaspaceOptions(const JsonOptions& step);

  std::string replacement;           // It stands for a space.
  bool prepends = true;              // Whether the text is given a space in front.
  bool prepends_only_first = false;  // If not, each part after an added token gets one too.
  bool splits = true;
};

// A decoder rewrites a list of strings. They start as the tokens, and joined they end as the text.
using DecoderStep = std::function<void(std::vector<std::string>& pieces)>;

// The bytes of a byte-level or byte-fallback token, which may be only a part of a character.
std::string BytesOfToken(std::string_view token);

std::string RunDecoders(const std::vector<DecoderStep>& steps, std::vector<std::string> tokens);
std::vector<DecoderStep> MakeDecoders(const Json& json);

}  // namespace paddle_lite::subwords
