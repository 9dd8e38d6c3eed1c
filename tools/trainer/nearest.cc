#include <iostream>

#include "math/check.h"
#include "tools/trainer/command.h"

DEFINE_string(candidates, "",
              "Files of candidates. By default, every word, name or id that the model knows.");

namespace paddle_lite::trainer {
namespace {

Result RunNearest(const std::string& /*operand*/) {
  NearestOptions options{FLAGS_input, FLAGS_candidates, LayersFromFlag()};
  if (WasGiven("k")) options.k = FLAGS_k;
  const int64_t samples =
      LoadModelFromFlags().Nearest(options, [](const std::vector<Neighbor>& best) {
        Json line = {{"nearest", Json::array()}};
        for (const Neighbor& neighbor : best) {
          // Going through text keeps the float's short form: 0.61, and not the double
          // 0.6100000143051147.
          line["nearest"].push_back({{"name", neighbor.name},
                                     {"index", neighbor.index},
                                     {"score", std::stod(fmt::format("{}", neighbor.score))}});
        }
        Require(static_cast<bool>(std::cout << ToLine(line) << std::flush),
                "cannot write to standard output");
      });
  return {{{"samples", samples}}, ""};
}

}  // namespace

Command NearestCommand() {
  return {.name = "nearest",
          .summary = "Finds each query's best candidates among a model's vectors, exactly.",
          .required_flags = {"model", "input"},
          .optional_flags = {"candidates", "k", "layers", "config", "data_options"},
          .run = RunNearest};
}

}  // namespace paddle_lite::trainer
