#pragma once

#include <optional>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/search/towers.h"
#include "paddle_lite/types/inputs.h"

namespace paddle_lite {

// A candidate in a file of text is named by the first column that its tower reads. `truncate`
// overrides the model's option.
NamedVectors EmbedCandidateFiles(const SharedModel& model, int tower, const DataFiles& files,
                                 std::optional<bool> truncate);

// These have texts but no names.
NamedVectors EmbedCandidates(const SharedModel& model, int tower, const Inputs& samples);

}  // namespace paddle_lite
