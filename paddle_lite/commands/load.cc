#include <fmt/ranges.h>
#include "paddle_lite/tasks/command.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {
namespace {

CommandResult RunLoad(const schema::LoadRequest& /*request*/, RequestContext& context) {
  const SharedModel model = context.GetModel();
  const Graph& graph = model->graph;
  schema::LoadAnswer answer;
  for (const int input : graph.inputs()) answer.add_inputs(graph.node(input).name());
  for (const int output : graph.outputs()) answer.add_outputs(graph.node(output).name());
  return {ToJson(answer),
          fmt::format("inputs: {}\noutputs: {}\n", fmt::join(answer.inputs(), ", "),
                      fmt::join(answer.outputs(), ", ")),
          model};
}

REGISTER_COMMAND(load, RunLoad);

}  // namespace
}  // namespace paddle_lite
