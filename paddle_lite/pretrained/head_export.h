// What an exported head predicts: the names of its outputs, the kind of problem, and the units.
#pragma once

#include <string>

#include "base/json.h"
#include "paddle_lite/io/safetensors.h"
#include "paddle_lite/pretrained/exported_model.h"

namespace paddle_lite {

// Updates the class, the labels and the problem_type in the source's config.json.
void DescribeHead(const ExportedModel& model, Json& config);

// The tensors of the head of the library's class, in the target's units. Empty if it has none.
NamedTensors HeadTensors(const ExportedModel& model);

// Whether the model was trained on a standardised target. Throws if a float32 linear layer cannot
// undo that.
bool HasStandardizedTarget(const ExportedModel& model);

// Changes `layer`.weight and `layer`.bias, of the last layer, so that it gives the target's units.
void FoldUnitsInto(const ExportedModel& model, const std::string& layer, NamedTensors& tensors);

}  // namespace paddle_lite
