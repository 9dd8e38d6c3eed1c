#include "paddle_lite/tasks/search/open_store.h"

namespace paddle_lite {

bool NamesStore(const std::string& path, const RequestContext& context) {
  if (path.empty()) return false;
  if (!context.host().pins_files) return IsStorePath(path);
  return *context.Kept<bool>(path, [&] { return std::make_shared<bool>(IsStorePath(path)); });
}

std::shared_ptr<StoreDriver> OpenStore(const std::string& path, const RequestContext& context,
                                       const IndexOptions* options) {
  const auto open = [&] {
    return std::make_shared<StoreDriver>(context.GetModel(), path, options);
  };
  if (options != nullptr) return open();
  std::error_code ignored;  // Opening the file reports any fault of its path.
  return context.Kept<StoreDriver>(std::filesystem::absolute(path, ignored), open);
}

StoreSearchOptions OptionsOf(const schema::StoreSearch& request, int k) {
  static_assert(static_cast<int>(SearchMode::kVector) == schema::StoreSearch::VECTOR &&
                static_cast<int>(SearchMode::kKeyword) == schema::StoreSearch::KEYWORD);
  return {.k = k, .mode = static_cast<SearchMode>(request.mode()), .where = request.where()};
}

std::string TextWithHeadings(const Hit& hit) {
  return Chunk{.text = hit.text, .context = JoinHeadings(hit.headings)}.EmbeddedText();
}

}  // namespace paddle_lite
