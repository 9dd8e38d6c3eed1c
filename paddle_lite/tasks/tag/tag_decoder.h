#pragma once

#include <memory>

#include "paddle_lite/tasks/answers/choose_decoders.h"

namespace paddle_lite {

// Gives a text's words, their tags and the entities that those mark. Its JSON is declared as
// TagRow. Null unless the output is the logits of a `tags { of }` layer, computed from just its
// words.
std::unique_ptr<OutputDecoder> MakeTagDecoder(const DecoderRequest& request);

}  // namespace paddle_lite
