#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "paddle_lite/network/plan.h"
#include "paddle_lite/tasks/answers/output_field.h"

namespace paddle_lite {

// About the most bytes of JSON for one sample of the field, or one step of a sequence. `labels` are
// the names of its classes, if it has any.
int64_t JsonBytesOfStep(const OutputField& field, std::span<const std::string> labels);

// The memory that the plan takes for one sample of so many steps. It is 0 for a sample that is no
// longer than a usual batch.
int64_t ActivationBytes(const Plan& plan, int64_t steps);

}  // namespace paddle_lite
