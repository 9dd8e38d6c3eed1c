#pragma once

#include <string_view>
#include <vector>

#include "paddle_lite/network/graph.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// Cuts a text as the graph's first `subwords` layer does, but with no prefix and no max_length.
std::vector<TextToken> TokenizeText(const Graph& graph, std::string_view text,
                                    bool add_special_tokens);

}  // namespace paddle_lite
