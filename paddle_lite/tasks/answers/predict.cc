// The command `predict`, which answers for every task that has a decoder.

#include "paddle_lite/tasks/answers/row_command.h"

namespace paddle_lite {
namespace {

RowCommand PredictCommand(const schema::PredictRequest& request, const RequestContext& context) {
  const std::vector<std::string> layers = ToVector(request.layers());
  return {.model = context.GetModel(),
          .rows = request.rows(),
          .key = DumpJson(OrderedJson{"predict", request.k(), layers}),
          .k = request.k(),
          .make_decoders = [layers](const ModelState& model, DecodingOptions options) {
            return ChooseDecoders(model, layers, options);
          }};
}

CommandResult RunPredict(const schema::PredictRequest& request, RequestContext& context) {
  return PredictCommand(request, context).Run(context);
}

std::optional<RowJob> StartPredict(const schema::PredictRequest& request, RequestContext& context) {
  return PredictCommand(request, context).Start(context);
}

REGISTER_COMMAND(predict, RunPredict, StartPredict);

}  // namespace
}  // namespace paddle_lite
