// This process as one rank of those that mpirun or srun started.
#pragma once

#include <string_view>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite::trainer {

// Null if the process is alone. From here on, only rank 0 logs.
const Job* JoinJob();

// Waits for the other ranks. Returns whether this one is to print the result.
bool LeaveJob();

// Prints a failure, but one that all ranks have only once. The caller then exits with 1, at which
// the launcher ends any ranks that are left.
void ReportFailure(std::string_view message);

}  // namespace paddle_lite::trainer
