#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/tasks/command.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {
namespace {

Index WithGraphIfWanted(const schema::IndexRequest& request, RequestContext& context,
                        const Index& index) {
  if (index.is_approximate() ||
      !(request.has_approximate() ? request.approximate() : index.size() >= Index::kLargeSize))
    return index;
  context.Log(fmt::format("building a graph of {} candidates", index.size()));
  return index.Approximate();
}

Index AddToIndex(const schema::IndexRequest& request, RequestContext& context, const Model& model) {
  Require(!request.candidates().files().empty() && ToVector(request.layers()).empty(),
          "to add to --index, give --candidates and no --layers");
  // The embedding takes long, so it is done before other writers are made to wait.
  const Index first = Index::Load(model, request.index());
  const Index more(model, {{first.layers().query, first.layers().candidate},
                           request.candidates().files(),
                           first.prompts()});
  const auto add = [&](const Index& index) {
    return WithGraphIfWanted(request, context, index.Plus(more));
  };
  const auto save = [&](const Index& index) {
    index.Save(request.output());
    return index;
  };
  std::error_code absent;
  return std::filesystem::equivalent(request.index(), request.output(), absent)
             ? Index::Update(model, request.output(), add)
             : save(add(Index::Load(model, request.index())));
}

CommandResult RunIndex(const schema::IndexRequest& request, RequestContext& context) {
  RequireNoOtherWork(request.output(), SavedWork::kIndex);  // Before the long work of embedding.
  const Model model = Model(context.GetModel());
  const Index index =
      request.index().empty()
          ? WithGraphIfWanted(
                request, context,
                Index(model, {ToVector(request.layers()), request.candidates().files()}))
          : AddToIndex(request, context, model);
  if (request.index().empty()) index.Save(request.output());
  return {{{"candidates", index.size()}, {"approximate", index.is_approximate()}},
          fmt::format("wrote {}: {} candidates, for {} search\n", request.output(), index.size(),
                      index.is_approximate() ? "approximate" : "exact")};
}

REGISTER_COMMAND(index, RunIndex);

}  // namespace

}  // namespace paddle_lite
