#pragma once

#include <span>
#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/network/plan.h"

namespace paddle_lite {

// Finds the queries about which a model knows nothing: its tower reads only categories or a
// history, and training saw none of their values. Their vectors would be arbitrary. With zeros
// instead, all items tie, and a tie goes to the more popular item.
class UnknownUsers {
 public:
  // `plan` computes the queries' tower.
  UnknownUsers(const Graph& graph, const Plan& plan);

  // `vectors` has a row for each sample. Returns how many were set to zeros.
  int64_t Zero(const Batch& batch, std::span<float> vectors) const;

 private:
  std::vector<const Node*> inputs_;  // Empty if the tower reads anything else.
};

}  // namespace paddle_lite
