#pragma once

#include <string>
#include <vector>

#include "paddle_lite/tasks/answers/output_decoder.h"

namespace paddle_lite {

struct DecodingOptions {
  // How many of the top labels each sample gets. It is 0 if only tensors are wanted.
  int k = 0;
  // Whether a decoder may have TextColumns, which takes inputs of text and answers in JSON.
  bool may_read_texts = false;
};

// What a task is asked to decode: one of the model's outputs, near a loss that the task claims.
struct DecoderRequest {
  // The data layer that the loss compares with, if that reads a column. Otherwise null.
  const Node* FindTarget() const;
  // Whether `node` gives the logits or values that the loss compares with its target.
  bool IsScored(int node) const;

  const ModelState& model;
  int output;
  const Node& loss;
  DecodingOptions options;
};

// Decoders for the raw values of the named layers or, if none is named, for the model's outputs as
// their tasks give them.
OutputDecoders ChooseDecoders(const ModelState& model, const std::vector<std::string>& layers,
                              DecodingOptions options);

}  // namespace paddle_lite
