#include "base/check.h"
#include "tools/trainer/command.h"

DEFINE_bool(approximate, false,
            "Whether to build a graph for approximate search. By default, a large index gets one.");

namespace paddle_lite::trainer {
namespace {

Index WithGraphIfWanted(const Index& index) {
  if (index.is_approximate() ||
      !(WasGiven("approximate") ? FLAGS_approximate : index.size() >= Index::kLargeSize))
    return index;
  Log(fmt::format("building a graph of {} candidates", index.size()));
  return index.Approximate();
}

Index SaveToOutput(const Index& index) {
  index.Save(FLAGS_output);
  return index;
}

IndexOptions OptionsToAddTo(const Index& index) {
  return {{index.layers().query, index.layers().candidate}, FLAGS_candidates, index.prompts()};
}

Index AddToIndex(const Model& model) {
  Require(!FLAGS_candidates.empty() && LayersFromFlag().empty(),
          "to add to --index, give --candidates and no --layers");
  // The embedding takes long, so it is done before other writers are made to wait.
  const Index more(model, OptionsToAddTo(Index::Load(model, FLAGS_index)));
  const auto add = [&](const Index& index) { return WithGraphIfWanted(index.Plus(more)); };
  std::error_code absent;
  return std::filesystem::equivalent(FLAGS_index, FLAGS_output, absent)
             ? Index::Update(model, FLAGS_output, add)
             : SaveToOutput(add(Index::Load(model, FLAGS_index)));
}

Result RunIndex(const std::string& /*operand*/) {
  RequireNoOtherWork(FLAGS_output, SavedWork::kIndex);  // Before the long work of embedding.
  const Model model = LoadModelFromFlags();
  const Index index =
      FLAGS_index.empty()
          ? SaveToOutput(WithGraphIfWanted(Index(model, {LayersFromFlag(), FLAGS_candidates})))
          : AddToIndex(model);
  return {{{"candidates", index.size()}, {"approximate", index.is_approximate()}},
          fmt::format("wrote {}: {} candidates, for {} search\n", FLAGS_output, index.size(),
                      index.is_approximate() ? "approximate" : "exact")};
}

}  // namespace

Command IndexCommand() {
  return {.name = "index",
          .summary = "Embeds candidates once, and saves them for `nearest` and `serve`.",
          .required_flags = {"model", "output"},
          .optional_flags = {"candidates", "index", "approximate", "layers", "config",
                             "data_options", "truncate"},
          .run = RunIndex};
}

}  // namespace paddle_lite::trainer
