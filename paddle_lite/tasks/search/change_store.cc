// `index` on a store.

#include "base/escape.h"
#include "paddle_lite/search/store/document_sources.h"
#include "paddle_lite/tasks/search/open_store.h"

namespace paddle_lite {
namespace {

WriteOptions WriteOptionsOf(const schema::IndexRequest& request, const RequestContext& context) {
  const Host& host = context.host();
  const auto on_progress = [&](const std::string& line) {
    context.Log(line);
    const std::string cause = host.stop_cause ? host.stop_cause() : "";
    Require(cause.empty(), "stopped by {}; the same command goes on from here", cause);
  };
  // Rows that come with a request, or ids to remove, are a program's change, which should be quick.
  const bool is_long =
      !request.candidates().files().empty() ||
      (request.candidates().rows().empty() && request.remove().empty() && !host.pins_files);
  return {.is_long = is_long,
          .approximate =
              request.has_approximate() ? std::optional(request.approximate()) : std::nullopt,
          .notice = host.on_notice,
          .on_progress = on_progress,
          .on_embedded = host.on_tokens};
}

CommandResult DescribeChanges(const StoreChanges& changes, const std::string& path,
                              DocumentStore& store) {
  schema::IndexAnswer answer;
  store.Read([&] {
    answer.set_candidates(store.counts().documents);
    answer.set_chunks(store.counts().chunks);
    answer.set_approximate(store.vectors().linked() > 0);
  });
  answer.set_added(changes.added);
  answer.set_replaced(changes.replaced);
  answer.set_unchanged(changes.unchanged);
  answer.set_removed(changes.removed);
  answer.set_embedded(changes.embedded_chunks);
  constexpr int kMostShown = 30;
  std::string text;
  for (const auto& [place, reason] : changes.passed_over) {
    schema::IndexAnswer::PassedOver& each = *answer.add_passed_over();
    each.set_place(EscapeControls(place));
    each.set_reason(reason);
    if (answer.passed_over_size() <= kMostShown)
      text += EscapeControls(fmt::format("passed over {}: {}", place, reason)) + '\n';
  }
  if (answer.passed_over_size() > kMostShown)
    text += fmt::format("passed over {} more, which --json lists\n",
                        answer.passed_over_size() - kMostShown);
  text += fmt::format(
      "{} added, {} replaced, {} unchanged, {} removed; {} chunks embedded\n"
      "{} has {} documents in {} chunks, for {} search\n",
      changes.added, changes.replaced, changes.unchanged, changes.removed, changes.embedded_chunks,
      EscapeControls(path), answer.candidates(), answer.chunks(),
      answer.approximate() ? "approximate" : "exact");
  return {ToJson(answer), text};
}

}  // namespace

CommandResult ChangeStore(const schema::IndexRequest& request, const RequestContext& context) {
  const std::string& path = request.output().empty() ? request.index() : request.output();
  std::error_code absent;
  const bool copies_index = !request.index().empty() && request.index() != path &&
                            !std::filesystem::equivalent(request.index(), path, absent);
  Require(!copies_index || !IsStorePath(request.index()),
          "{}: a store is changed where it lies, so it takes no other --output", request.index());
  Require(request.index().empty() || request.layers().empty(),
          "an index has its own layers, so it takes no --layers");
  for (const std::filesystem::path& file : SplitPaths(request.candidates().files()))
    Require(file == "-" || exists(file, absent), "{}: cannot open: there is no such file or folder",
            file.string());

  IndexOptions options{ToVector(request.layers())};
  const SharedIndex plain = copies_index ? LoadIndex(context.GetModel(), request.index()) : nullptr;
  if (plain)
    options = {.layers = {plain->layers().query, plain->layers().candidate},
               .prompts = plain->comparison.prompts};
  const auto driver = plain
                          ? std::make_shared<StoreDriver>(plain->model, path, &options)
                          : OpenStore(path, context, request.index().empty() ? &options : nullptr);
  // All of a server's other requests wait meanwhile.
  if (context.host().pins_files)
    driver->store().database().set_longest_wait(std::chrono::seconds(5));
  StoreWriter writer(*driver, WriteOptionsOf(request, context));
  for (const std::string& id : request.remove()) writer.Remove(id);
  if (plain) PutIndex(*plain, writer);
  PutDocuments(driver->model()->Files(request.candidates(), "candidates"), writer);
  return DescribeChanges(writer.Finish(), path, writer.store());
}

}  // namespace paddle_lite
