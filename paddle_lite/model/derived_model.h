#pragma once

#include <memory>

#include "paddle_lite/model/model_state.h"

namespace paddle_lite {

// A model with another config, which uses the weights and the encoders of `model` wherever their
// names are the same, and copies neither. `added` has the tensors of its new layers, as a model
// file would. A `subwords` layer takes its options from the new config.
std::shared_ptr<ModelState> DeriveModel(const ModelState& model, TrainerConfig config,
                                        const TensorMap& added = {});

}  // namespace paddle_lite
