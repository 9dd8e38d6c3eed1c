// The decoders of a tokenizer.json, which turn tokens back into text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "paddle_lite/data/subwords/json_options.h"

namespace paddle_lite::subwords {

// Each step rewrites a list of strings. They start as the tokens, and joined they end as the text.
using DecoderStep = std::function<void(std::vector<std::string>& pieces)>;

std::string RunDecoders(const std::vector<DecoderStep>& steps, std::vector<std::string> tokens);
std::vector<DecoderStep> MakeDecoders(const Json& json);

}  // namespace paddle_lite::subwords
