#include <iostream>

#include "base/check.h"
#include "tools/trainer/command.h"
#include "tools/trainer/hub.h"

DEFINE_bool(exact, false, "Compare with every candidate, even if --index is approximate.");
DEFINE_string(rerank, "", "A cross-encoder that orders each query's best candidates anew.");
DEFINE_int32(rerank_top, paddle_lite::NearestOptions().rerank_top,
             "How many candidates --rerank reads.");

namespace paddle_lite::trainer {
namespace {

Result RunNearest(const std::string& /*operand*/) {
  NearestOptions options{FLAGS_input, FLAGS_candidates, LayersFromFlag()};
  if (WasGiven("k")) options.k = FLAGS_k;
  std::string kept;
  options.keep = SplitAtCommas(FLAGS_keep);
  options.on_kept = [&](const std::string& members) { kept = EscapeControls(members) + ','; };
  options.exclude = FLAGS_exclude;
  options.exact = FLAGS_exact;
  options.ef = FLAGS_ef;
  options.rerank_top = FLAGS_rerank_top;
  const Model model = LoadModelFromFlags();
  std::optional<Index> index;
  if (!FLAGS_index.empty()) options.index = &index.emplace(Index::Load(model, FLAGS_index));
  std::optional<Model> reranker;
  if (!FLAGS_rerank.empty())
    options.reranker =
        &reranker.emplace(Model::Load(FetchModel(FLAGS_rerank), RunOptionsFromFlags()));
  const int64_t samples = model.Nearest(options, [&](const std::vector<Neighbor>& best) {
    Json line = {{"nearest", Json::array()}};
    for (const Neighbor& neighbor : best) {
      // Going through text keeps the float's short form: 0.61, and not the double
      // 0.6100000143051147.
      line["nearest"].push_back({{"name", neighbor.name},
                                 {"index", neighbor.index},
                                 {"score", std::stod(fmt::format("{}", neighbor.score))}});
      if (neighbor.is_truncated) line["nearest"].back()["truncated"] = true;
    }
    Require(static_cast<bool>(std::cout << ToLine(line).insert(1, kept) << std::flush),
            "cannot write to standard output");
  });
  return {{{"samples", samples}}, ""};
}

}  // namespace

Command NearestCommand() {
  return {.name = "nearest",
          .summary = "Finds each query's best candidates among a model's vectors.",
          .required_flags = {"model", "input"},
          .optional_flags = {"candidates", "index", "k", "keep", "exclude", "exact", "ef", "rerank",
                             "rerank_top", "layers", "config", "data_options", "truncate"},
          .run = RunNearest};
}

}  // namespace paddle_lite::trainer
