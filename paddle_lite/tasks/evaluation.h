#pragma once

#include "base/json.h"
#include "paddle_lite/types/training.h"

namespace paddle_lite {

// The loss, the number of samples and the metrics, as the members of one object.
OrderedJson ToJson(const Evaluation& evaluation);

}  // namespace paddle_lite
