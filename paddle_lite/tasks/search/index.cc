#include "paddle_lite/model/saved_work.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/tasks/command.h"
#include "paddle_lite/tasks/search/open_store.h"
#include "proto/requests/search.pb.h"

namespace paddle_lite {
namespace {

SharedIndex WithGraphIfWanted(const schema::IndexRequest& request, const RequestContext& context,
                              const SharedIndex& index) {
  const bool is_wanted =
      request.has_approximate() ? request.approximate() : index->size() >= Hnsw::kLargeSize;
  if (index->graph != nullptr || !is_wanted) return index;
  context.Log(fmt::format("building a graph of {} candidates", index->size()));
  return WithGraph(index);
}

SharedIndex WriteRequestedIndex(const schema::IndexRequest& request,
                                const RequestContext& context) {
  const SharedModel model = context.GetModel();
  const DataFiles candidates = model->Files(request.candidates(), "candidates");
  const std::optional<bool> truncate = TruncateOf(request.long_texts());
  const auto save = [&](SharedIndex index) {
    SaveIndex(*index, request.output());
    return index;
  };
  if (request.index().empty()) {
    const IndexMaker maker(model, {ToVector(request.layers())}, truncate);
    return save(WithGraphIfWanted(request, context, maker.OfFilesOrKnownItems(candidates)));
  }

  Require(!candidates.empty() && request.layers().empty(),
          "to add to --index, give --candidates and no --layers");
  const SharedIndex first = LoadIndex(model, request.index());
  // The embedding takes long, so it is done before other writers are made to wait.
  const IndexOptions same{.layers = {first->layers().query, first->layers().candidate},
                          .prompts = first->comparison.prompts};
  const SharedIndex more = IndexMaker(model, same, truncate ? truncate : first->candidates.truncate)
                               .OfFilesOrKnownItems(candidates);
  const auto add = [&](const SharedIndex& index) {
    return WithGraphIfWanted(request, context, JoinIndexes(*index, *more));
  };
  std::error_code absent;
  return std::filesystem::equivalent(request.index(), request.output(), absent)
             ? UpdateIndex(model, request.output(), add, first)
             : save(add(first));
}

CommandResult RunIndex(const schema::IndexRequest& request, RequestContext& context) {
  const std::string& written = request.output().empty() ? request.index() : request.output();
  if (written.empty()) {
    throw RequestError(RequestError::Kind::kMissing, "output",
                       "index needs --output, the file to write; or --index, a store to change");
  }
  if (NamesStore(written, context)) return ChangeStore(request, context);
  Require(!request.output().empty(),
          "to add to a plain index, give --output too; it may be the same file");
  Require(request.remove().empty(),
          "only a store's documents can be removed; make one with --output=docs.db");
  RequireNoOtherWork(request.output(), SavedWork::kIndex);  // Before the long work of embedding.
  const SharedIndex index = WriteRequestedIndex(request, context);
  schema::IndexAnswer answer;
  answer.set_candidates(index->size());
  answer.set_approximate(index->graph != nullptr);
  return {ToJson(answer),
          fmt::format("wrote {}: {} candidates, for {} search\n", request.output(), index->size(),
                      answer.approximate() ? "approximate" : "exact")};
}

REGISTER_COMMAND(index, RunIndex);

}  // namespace

}  // namespace paddle_lite
