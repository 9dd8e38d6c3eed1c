// The parts of the command `generate` that a Generator shares.
#pragma once

#include <functional>
#include <span>

#include "base/json.h"
#include "paddle_lite/generation/text_generator.h"

namespace paddle_lite {

// An answer's text, and a line of JSON for each of its calls.
std::string TextAndCalls(std::string text, std::span<const ToolCall> calls);

// The columns that a row's prompt and its own options come from.
std::vector<ColumnRef> PromptColumns();

struct RowRequest {
  schema::GenerateRequest request;
  bool had_answer = false;  // Whether the row ends with the assistant's answer, which is left out.
};

// `fields` starts with one for each of PromptColumns.
RowRequest RequestOfRow(const schema::GenerateRequest& shared, std::span<const std::string> fields);

// Generates for each row of the request's `input`, from the column `prompt` or `messages`, and
// passes on the results in order, with the fields of the `kept` columns. Its memory does not grow
// with the number of rows.
void GenerateForRows(TextGenerator& generator, const schema::GenerateRequest& request,
                     const GenerateHost& host,
                     const std::function<void(Generation, std::vector<std::string>)>& on_result,
                     std::span<const ColumnRef> kept = {});

// The request with the prompt or the messages of its one row, in place of `input`.
schema::GenerateRequest WithPromptOfRow(const ModelState& model,
                                        const schema::GenerateRequest& request);

// The JSON that schema::GenerateAnswer declares. It is written directly, since reflection on each
// id would take as long as a small model takes to draw it.
OrderedJson GenerateAnswerOf(const TextCodec& codec, std::span<const Generation> results);

}  // namespace paddle_lite
