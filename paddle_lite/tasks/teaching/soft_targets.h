#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "paddle_lite/network/executor.h"
#include "paddle_lite/tasks/teaching/teacher.h"

namespace paddle_lite {

// A teacher's probabilities, as the targets of a student's first loss. A batch has the supplied
// targets as its labels, and each sample's row key as its last kept text.
class SoftTargets {
 public:
  // The teacher's answers have classes.
  SoftTargets(const Graph& student, std::shared_ptr<const TeacherAnswers> answers);

  // Gives a row of probabilities for each row of the logits. A row with a label of its own keeps
  // it.
  void Fill(const Batch& batch, std::vector<float>& probabilities, float temperature = 1) const;
  // Softer targets say more about the classes that come second, and make a slightly better student.
  // Call it only if the run calibrates, which restores the teacher's certainty.
  void Soften(const Graph& student);
  // Call it after each Feed of a step. Returns whether any matrix has moved.
  bool Supply(const Batch& batch, Executor& executor, Backend& backend);

 private:
  using Likely = std::span<const TeacherAnswers::Likely>;

  // Replaces the row's label by the probabilities of the classes that the student has.
  void Spread(Likely likely, float temperature, std::span<float> row) const;

  int loss_;
  const SoftmaxCrossEntropyConfig& options_;
  int target_index_;
  const Node& target_;
  int64_t classes_;
  std::shared_ptr<const TeacherAnswers> answers_;
  std::vector<int32_t> own_ids_;  // For each of the teacher's, or kUnknownClass.
  float temperature_ = 1;
  std::vector<float> values_;
  OwnedMatrix corrections_;
  OwnedMatrix scratch_;
};

}  // namespace paddle_lite
