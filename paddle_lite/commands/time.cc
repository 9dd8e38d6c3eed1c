#include "base/text_table.h"
#include "paddle_lite/inspection/inspect.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {
namespace {

CommandResult RunTime(const schema::TimeRequest& request, RequestContext& context) {
  const bool has_config = !request.source().config_source().config().empty();
  Require(has_config || context.has_model(), "time needs --config or --model");
  const std::string mode = FoldCase(schema::TimeRequest::Mode_Name(request.mode()));
  const Ranks ranks(context.host().job);
  const SharedModel model = context.names_model() || !has_config ? context.GetModel() : nullptr;
  const Timing timing =
      model != nullptr
          ? TimeNetwork(model->graph.config(), model.get(), request, ranks, model->options)
          : TimeNetwork(*context.LoadConfig(), nullptr, request, ranks, context.run_options());
  const double rate = 1e3 * timing.batch_size / timing.step_ms;
  OrderedJson json = {{"step_ms", timing.step_ms},
                      {"samples_per_second", rate},
                      {"mode", mode},
                      {"batch_size", timing.batch_size},
                      {"threads", timing.threads}};
  std::vector<std::vector<std::string>> rows = {{"layer", "share"}};
  for (const auto& [name, share] : timing.shares) {
    json["layers"].push_back({{"name", name}, {"share", share}});
    rows.push_back({name, fmt::format("{:.1f}%", 100 * share)});
  }
  std::string traffic;
  if (ranks.count() > 1) {
    json["ranks"] = ranks.count();
    json["bytes_sent"] = timing.bytes_sent;
    traffic =
        fmt::format("each of {} ranks sends {} bytes a step\n", ranks.count(), timing.bytes_sent);
  }
  return {json, fmt::format("{}\nstep_ms {:.4g}  ({}, batch {}, threads {}, {:.0f} samples/s)\n{}",
                            FormatTable(rows, {1}), timing.step_ms, mode, timing.batch_size,
                            timing.threads, rate, traffic)};
}

REGISTER_COMMAND(time, RunTime);

}  // namespace

}  // namespace paddle_lite
