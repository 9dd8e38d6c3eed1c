#pragma once

#include "paddle_lite/tasks/command.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {

// Whether the request is about a constraint on a model's texts, and not about a config.
bool ChecksConstraint(const schema::CheckRequest& request);

// Says of each row's text whether the model could write it under the constraint.
CommandResult CheckConstraint(const schema::CheckRequest& request, RequestContext& context);

}  // namespace paddle_lite
