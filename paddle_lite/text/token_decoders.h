// The decoders of a tokenizer.json, which turn tokens back into text.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/text/json_options.h"

namespace paddle_lite::subwords {

// Each step rewrites a list of strings. They start as the tokens, and joined they end as the text.
using DecoderStep = std::function<void(std::vector<std::string>& pieces)>;

// The bytes of a byte-level or byte-fallback token, which may be only a part of a character.
std::string BytesOfToken(std::string_view token);

std::string RunDecoders(const std::vector<DecoderStep>& steps, std::vector<std::string> tokens);
std::vector<DecoderStep> MakeDecoders(const Json& json);

}  // namespace paddle_lite::subwords
