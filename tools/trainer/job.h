// This process as one rank of those that mpirun or srun started.
#pragma once

#include <string_view>

#include "paddle_lite/paddle_lite.h"

namespace paddle_lite::trainer {

// Joins the MPI job, or returns null if this is the only process. From here on, only rank 0 logs.
// `threads` is only for the log.
const Job* JoinJob(int threads);

// Waits for the other ranks to finish. Returns whether this process should print the result.
bool LeaveJob();

// Prints an error. If all ranks fail, only rank 0 prints it. The caller then exits with 1, and the
// launcher ends any remaining ranks.
void ReportFailure(std::string_view message);

}  // namespace paddle_lite::trainer
