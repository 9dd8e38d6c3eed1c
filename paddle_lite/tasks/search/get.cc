#include "paddle_lite/io/text.h"
#include "paddle_lite/tasks/search/open_store.h"

namespace paddle_lite {
namespace {

CommandResult RunGet(const schema::GetRequest& request, RequestContext& context) {
  Require(NamesStore(request.index(), context), "only a store has documents, and --index is none");
  Require(!request.all() || request.ids().empty(), "expected ids or all, got both");
  const auto kept = context.Kept<std::unique_ptr<DocumentStore>>(
      std::filesystem::absolute(request.index()), std::make_shared<std::unique_ptr<DocumentStore>>);
  if (!*kept || (*kept)->database().IsReplaced())
    *kept = std::make_unique<DocumentStore>(request.index());
  DocumentStore& store = **kept;

  schema::GetAnswer answer;
  const auto write = [&](const std::string& id) {
    const std::optional<Document> document = store.Get(id);
    if (!document) return answer.add_missing(id);
    context.WriteRow(fmt::format(R"({{"id":{},"text":{},"fields":{}}})", JsonString(id),
                                 JsonString(document->text), document->fields));
  };
  store.database().Read([&] {
    std::ranges::for_each(request.ids(), write);
    for (Cursor row = store.database().Query("SELECT id FROM documents ORDER BY id");
         request.all() && row.Next();)
      write(std::string(row.Text(0)));
    answer.set_documents(store.counts().documents);
    answer.set_chunks(store.counts().chunks);
  });
  for (const std::string& id : answer.missing()) {
    if (!context.host().pins_files) context.Log(fmt::format("no document has the id \"{}\"", id));
  }
  const bool gives_size = request.ids().empty() && !request.all();
  return {ToJson(answer), gives_size ? fmt::format("{} documents in {} chunks\n",
                                                   answer.documents(), answer.chunks())
                                     : ""};
}

REGISTER_COMMAND(get, RunGet);

}  // namespace
}  // namespace paddle_lite
