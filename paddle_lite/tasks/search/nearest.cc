#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {
namespace {

CommandResult RunNearest(const schema::NearestRequest& request, RequestContext& context) {
  NearestOptions options{request.input().files(), request.candidates().files(),
                         ToVector(request.layers())};
  options.k = request.k();
  std::string kept;
  options.keep = ToVector(request.keep());
  options.on_kept = [&](const std::string& members) { kept = members + ','; };
  options.exclude = request.exclude().files();
  options.exact = request.exact();
  options.ef = request.ef();
  options.rerank_top = request.rerank_top();
  const Model model = Model(context.GetModel());
  std::optional<Index> index;
  if (!request.index().empty()) options.index = &index.emplace(Index::Load(model, request.index()));
  std::optional<Model> reranker;
  if (!request.rerank().empty())
    options.reranker =
        &reranker.emplace(Model::Load(context.Fetch(request.rerank()), context.run_options()));
  const int64_t samples = model.Nearest(options, [&](const std::vector<Neighbor>& best) {
    OrderedJson line = {{"nearest", OrderedJson::array()}};
    for (const Neighbor& neighbor : best) {
      // Going through text keeps the float's short form: 0.61, and not the double
      // 0.6100000143051147.
      line["nearest"].push_back({{"name", neighbor.name},
                                 {"index", neighbor.index},
                                 {"score", std::stod(fmt::format("{}", neighbor.score))}});
      if (neighbor.is_truncated) line["nearest"].back()["truncated"] = true;
    }
    context.WriteRow(DumpJson(line).insert(1, kept));
  });
  return {{{"samples", samples}}, ""};
}

REGISTER_COMMAND(nearest, RunNearest);

}  // namespace

}  // namespace paddle_lite
