// The command `predict`, which answers for every task that has a decoder.

#include "paddle_lite/tasks/answers/row_command.h"
#include "paddle_lite/tasks/classify/zero_shot.h"

namespace paddle_lite {
namespace {

// Makes the command choose among the request's own classes.
void UseLabels(const schema::PredictRequest& request, const RequestContext& context,
               RowCommand& command) {
  Require(request.layers().empty() && request.reject() == 0,
          "labels goes with neither layers nor reject");
  const bool is_by_entailment = IsEntailmentModel(command.model->graph);
  const std::string usual_template = is_by_entailment ? "This example is {}." : "{}";
  const DescribedClasses classes(ToVector(request.labels()), request.has_label_template()
                                                                 ? request.label_template()
                                                                 : usual_template);
  command.key += DumpJson(OrderedJson::array({classes.names, classes.texts}));
  if (!is_by_entailment) {
    command.model = *context.Kept<SharedModel>(command.key, [&] {
      return std::make_shared<SharedModel>(WithClassEmbeddings(command.model, classes));
    });
    return;
  }
  command.make_decoders = [classes](const ModelState& model, DecodingOptions options) {
    OutputDecoders decoders;
    decoders.push_back(MakeEntailmentDecoder(model, classes, options.k));
    return decoders;
  };
}

RowCommand PredictCommand(const schema::PredictRequest& request, const RequestContext& context) {
  const std::vector<std::string> layers = ToVector(request.layers());
  RowCommand command{.model = context.GetModel(),
                     .rows = request.rows(),
                     .key = DumpJson(OrderedJson{"predict", request.k(), request.reject(), layers}),
                     .k = request.k(),
                     .make_decoders = [layers, reject = request.reject()](const ModelState& model,
                                                                          DecodingOptions options) {
                       options.reject = reject;
                       return ChooseDecoders(model, layers, options);
                     }};
  Require(!request.labels().empty() || !request.has_label_template(),
          "label_template needs labels");
  if (!request.labels().empty()) UseLabels(request, context, command);
  return command;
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
