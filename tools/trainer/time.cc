#include <fmt/format.h>

#include <algorithm>

#include "base/check.h"
#include "base/suggestion.h"
#include "tools/trainer/command.h"
#include "tools/trainer/job.h"

DEFINE_string(mode, "train",
              "What a step is: train, predict, generate (one token) or prefill (a prompt).");
DEFINE_int32(sequence_length, 32, "The length of each sequence; 32 by default.");
DEFINE_double(seconds, 3, "About how long to measure; 3 by default.");

namespace paddle_lite::trainer {
namespace {

Result RunTime(const std::string& /*operand*/) {
  Require(!FLAGS_config.empty() || !FLAGS_model.empty(), "time needs --config or --model");
  const std::vector<std::string> modes = {"train", "predict", "generate",
                                          "prefill"};  // As in the enum.
  const auto mode = std::ranges::find(modes, FLAGS_mode);
  Require(mode != modes.end(), "unknown mode \"{}\"{}", FLAGS_mode, Suggest(FLAGS_mode, modes));
  const TimeOptions options{static_cast<TimeOptions::Mode>(mode - modes.begin()), FLAGS_batch_size,
                            FLAGS_sequence_length, FLAGS_seconds, JoinJob()};
  const Timing timing = FLAGS_model.empty()
                            ? Time(LoadConfigFromFlags(), options, RunOptionsFromFlags())
                            : Time(LoadModelFromFlags(), options);

  const double rate = 1e3 * timing.batch_size / timing.step_ms;
  Json json = {{"step_ms", timing.step_ms},
               {"samples_per_second", rate},
               {"mode", FLAGS_mode},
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
                            FormatTable(rows, {1}), timing.step_ms, FLAGS_mode, timing.batch_size,
                            timing.threads, rate, traffic)};
}

}  // namespace

Command TimeCommand() {
  return {.name = "time",
          .summary = "Times a step on random batches, and each layer's share of it.",
          .required_flags = {},
          .optional_flags = {"config", "model", "pretrained", "mode", "batch_size",
                             "sequence_length", "seconds", "mpi", "rank_timeout"},
          .run = RunTime};
}

}  // namespace paddle_lite::trainer
