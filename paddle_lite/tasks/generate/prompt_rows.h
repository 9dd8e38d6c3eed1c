// Generation for each row of a request's `input`, from the column `prompt` or `messages`.
#pragma once

#include <functional>

#include "paddle_lite/generation/text_generator.h"

namespace paddle_lite {

// Passes on the results in order. Its memory does not grow with the number of rows.
void GenerateForRows(TextGenerator& generator, const schema::GenerateRequest& request,
                     const GenerateHost& host, const std::function<void(Generation)>& on_result);

// The request with the prompt or the messages of its one row, in place of `input`.
schema::GenerateRequest WithPromptOfRow(const ModelState& model,
                                        const schema::GenerateRequest& request);

}  // namespace paddle_lite
