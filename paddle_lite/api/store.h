// A store of documents: one SQLite file, searched by vector and by keywords. docs/documents.md is
// the manual.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/api/model.h"
#include "paddle_lite/api/pimpl_pointer.h"
#include "paddle_lite/types/store.h"

namespace paddle_lite {

class StoreDriver;

// Only one thread may use it at a time, but any number of threads and processes may each open the
// same file. A change is on the disk when its call returns, and every later search sees it.
class Store {
 public:
  // Creates the file if there is none. Otherwise `model` must have the weights of the one that did.
  // With 0 threads, there is one for each core.
  Store(const Model& model, const std::filesystem::path& path, int threads = 1);
  Store(Store&&) noexcept;
  Store& operator=(Store&&) noexcept;
  ~Store();

  // Adds the documents, or replaces those with their ids, and removes others. It does all of that
  // or nothing.
  StoreChanges Add(const std::vector<Document>& documents,
                   const std::vector<std::string>& removed = {});
  StoreChanges Remove(const std::vector<std::string>& ids) { return Add({}, ids); }
  // Takes a comma-separated list of folders and files, as the command `index` does. It commits as
  // it goes.
  StoreChanges AddFiles(const std::string& paths);

  std::optional<Document> Get(const std::string& id);
  int64_t size();  // In documents.

  // The best hits, the best first.
  std::vector<Hit> Search(std::string_view query, const StoreSearchOptions& options = {});
  // The same for a query that is already embedded. The options' mode is ignored.
  std::vector<Hit> SearchVector(std::span<const float> query, StoreSearchOptions options = {});

 private:
  PimplPointer<std::unique_ptr<StoreDriver>> driver_;
};

}  // namespace paddle_lite
