// What a run does about a class that few samples have.
#pragma once

#include <optional>

#include "paddle_lite/training/evaluator.h"

namespace paddle_lite {

// Whether nearly all samples have one class, and so few have another that their loss says more
// about luck than about the model. An untrained model then often has the best.
bool HasTooFewRareSamples(const Graph& graph, BatchSource& source, int batch_size);

// The probability from which the second class is the answer, for the best F1 on the source's
// samples. Gives nothing if they have only one class. The first loss must have two named classes.
std::optional<double> ChooseDecisionThreshold(const Network& network, Evaluator& evaluator,
                                              BatchSource& source, int batch_size,
                                              const Ranks& ranks);

}  // namespace paddle_lite
