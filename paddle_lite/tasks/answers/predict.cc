#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/predict.pb.h"

namespace paddle_lite {
namespace {

CommandResult RunPredict(const schema::PredictRequest& request, RequestContext& context) {
  PredictOptions options{request.input().files(), ToVector(request.layers()), request.batch_size()};
  options.k = request.k();
  options.keep = ToVector(request.keep());
  Model model = Model(context.GetModel());
  const int64_t samples = request.output().empty() ? model.Predict(options, *context.host().rows)
                                                   : model.Predict(options, request.output());
  return {{{"samples", samples}}, ""};
}

REGISTER_COMMAND(predict, RunPredict);

}  // namespace

}  // namespace paddle_lite
