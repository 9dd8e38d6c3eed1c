// Testing a model. Both functions read the request's test_data once, so that may be a pipe, unless
// there is a baseline.
#pragma once

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/tasks/report/report.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {

Evaluation TestModel(const SharedModel& model, const schema::TestRequest& request);
// Also gives a verdict, the part of the first loss's task, the importance of columns, and the worst
// rows. `baseline` is null, or another model to put beside it.
Report ReportOnTest(const SharedModel& model, const schema::TestRequest& request,
                    const SharedModel& baseline = nullptr);

}  // namespace paddle_lite
