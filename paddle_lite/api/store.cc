#include "paddle_lite/api/store.h"

#include "paddle_lite/search/store/document_sources.h"

namespace paddle_lite {
namespace {

std::unique_ptr<StoreDriver> OpenOrCreateStore(const Model& model,
                                               const std::filesystem::path& path, int threads) {
  const IndexOptions options;
  return std::make_unique<StoreDriver>(model.shared_state(), path, &options, threads);
}

}  // namespace

Store::Store(const Model& model, const std::filesystem::path& path, int threads)
    : driver_("Store", OpenOrCreateStore(model, path, threads)) {}

Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

StoreChanges Store::Add(const std::vector<Document>& documents,
                        const std::vector<std::string>& removed) {
  StoreWriter writer(*driver_, {.notice = NoticeOf(driver_->model()->options)});
  for (const std::string& id : removed) writer.Remove(id);
  for (size_t i = 0; i < documents.size(); ++i)
    AtPlace(fmt::format("document {}", i), [&] { writer.Put(documents[i]); });
  return writer.Finish();
}

StoreChanges Store::AddFiles(const std::string& paths) {
  StoreWriter writer(*driver_, {.is_long = true, .notice = NoticeOf(driver_->model()->options)});
  PutDocuments(driver_->model()->Files(paths), writer);
  return writer.Finish();
}

std::optional<Document> Store::Get(const std::string& id) {
  DocumentStore& store = driver_->store();
  std::optional<Document> document;
  store.database().Read([&] { document = store.Get(id); });
  return document;
}

int64_t Store::size() { return driver_->store().counts().documents; }

std::vector<Hit> Store::Search(std::string_view query, const StoreSearchOptions& options) {
  return driver_->Search(query, options, NoticeOf(driver_->model()->options));
}

std::vector<Hit> Store::SearchVector(std::span<const float> query, StoreSearchOptions options) {
  options.mode = SearchMode::kVector;
  return SearchStore(driver_->store(), "", query, options, NoticeOf(driver_->model()->options));
}

}  // namespace paddle_lite
