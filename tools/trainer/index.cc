#include "math/check.h"
#include "tools/trainer/command.h"

DEFINE_bool(approximate, false,
            "Whether to build a graph for approximate search. By default, a large index gets one.");

namespace paddle_lite::trainer {
namespace {

Index AddToIndex(const Model& model) {
  Require(!FLAGS_candidates.empty() && LayersFromFlag().empty(),
          "to add to --index, give --candidates and no --layers");
  const Index index = Index::Load(model, FLAGS_index);
  return index.Plus(
      Index(model, {{index.layers().query, index.layers().candidate}, FLAGS_candidates}));
}

Result RunIndex(const std::string& /*operand*/) {
  const Model model = LoadModelFromFlags();
  Index index =
      FLAGS_index.empty() ? Index(model, {LayersFromFlag(), FLAGS_candidates}) : AddToIndex(model);
  if (!index.is_approximate() &&
      (WasGiven("approximate") ? FLAGS_approximate : index.size() >= Index::kLargeSize)) {
    Log(fmt::format("building a graph of {} candidates", index.size()));
    index = index.Approximate();
  }
  index.Save(FLAGS_output);
  return {{{"candidates", index.size()}, {"approximate", index.is_approximate()}},
          fmt::format("wrote {}: {} candidates, for {} search\n", FLAGS_output, index.size(),
                      index.is_approximate() ? "approximate" : "exact")};
}

}  // namespace

Command IndexCommand() {
  return {
      .name = "index",
      .summary = "Embeds candidates once, and saves them for `nearest` and `serve`.",
      .required_flags = {"model", "output"},
      .optional_flags = {"candidates", "index", "approximate", "layers", "config", "data_options"},
      .run = RunIndex};
}

}  // namespace paddle_lite::trainer
