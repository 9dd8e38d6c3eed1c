#pragma once

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <string>
#include <vector>

#include "base/check.h"

namespace paddle_lite::mpi {

inline constexpr int kExchangeTag = 0;
inline constexpr int kFirstSumTag = 1;

// Throws unless `status` is success. `action` completes "MPI failed to ...".
inline void Check(int status, const char* action) {
  if (status == MPI_SUCCESS) return;
  std::string reason(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(status, reason.data(), &length);
  Fail("MPI failed to {}: {}", action, reason.substr(0, length));
}

// The non-blocking MPI operations that are in flight.
class Requests {
 public:
  bool empty() const { return requests_.empty(); }
  MPI_Request* Add() { return &requests_.emplace_back(); }

  // Makes progress. If all are done, clears the list and returns true.
  bool Poll() {
    if (empty()) return true;
    int done = 0;
    Check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done,
                      MPI_STATUSES_IGNORE),
          "reach the other ranks");
    if (done != 0) requests_.clear();
    return done != 0;
  }

 private:
  std::vector<MPI_Request> requests_;
};

}  // namespace paddle_lite::mpi
