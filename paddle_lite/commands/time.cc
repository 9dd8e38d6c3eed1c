#include "base/text_table.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/model.pb.h"

namespace paddle_lite {
namespace {

CommandResult RunTime(const schema::TimeRequest& request, RequestContext& context) {
  const bool has_config = !request.source().config_source().config().empty();
  Require(has_config || context.has_model(), "time needs --config or --model");
  const std::string mode = FoldCase(schema::TimeRequest::Mode_Name(request.mode()));
  const TimeOptions options{static_cast<TimeOptions::Mode>(request.mode()), request.batch_size(),
                            request.sequence_length(), request.seconds(), context.host().job};
  const Timing timing =
      has_config && request.source().model().empty()
          ? Time(Config::Load(request.source().config_source().config(), context.config_options()),
                 options, context.run_options())
          : Time(Model(context.GetModel()), options);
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
  if (options.job != nullptr) {
    json["ranks"] = options.job->ranks();
    json["bytes_sent"] = timing.bytes_sent;
    traffic = fmt::format("each of {} ranks sends {} bytes a step\n", options.job->ranks(),
                          timing.bytes_sent);
  }
  return {json, fmt::format("{}\nstep_ms {:.4g}  ({}, batch {}, threads {}, {:.0f} samples/s)\n{}",
                            FormatTable(rows, {1}), timing.step_ms, mode, timing.batch_size,
                            timing.threads, rate, traffic)};
}

REGISTER_COMMAND(time, RunTime);

}  // namespace

}  // namespace paddle_lite
