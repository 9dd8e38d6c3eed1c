#pragma once

#include "paddle_lite/tasks/task.h"

namespace paddle_lite {

// A published embedder as both towers of a model that ranks the test's own answers for each query,
// with its prompts for each. Null if it is no embedder, or if the files have no such pairs.
SharedModel AsTwoTowers(const TestFit& fit);

}  // namespace paddle_lite
