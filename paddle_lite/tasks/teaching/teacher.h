// Distilling: another model's answers as the targets of training rows that have none.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "paddle_lite/batching/data_files.h"
#include "paddle_lite/model/model_state.h"

namespace paddle_lite {

struct TeacherAnswers {
  struct Likely {
    int32_t id;  // The teacher's own.
    float probability;
  };

  std::shared_ptr<SuppliedTargets> targets = std::make_shared<SuppliedTargets>();
  // The rest is empty for a regression.
  std::vector<std::string>
      class_names;  // By the teacher's ids. Those that it never gave are empty.
  int64_t likely_count = 0;
  // By RowFiles::key: that many likely classes for the row, or for each of its words in turn. The
  // first is the supplied target.
  std::unordered_map<uint64_t, std::vector<Likely>> likely;
};

// Runs the teacher on every row of the files. Throws unless its answers are of the kind that the
// first loss of the student's config takes.
TeacherAnswers AskTeacher(const SharedModel& teacher, const ConfigFile& student, DataFiles files);

}  // namespace paddle_lite
