#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle_lite/search/store/chunker.h"
#include "paddle_lite/search/store/field_filter.h"
#include "paddle_lite/search/store/vector_table.h"
#include "paddle_lite/types/store.h"

namespace paddle_lite {

// A document as it is written to a store.
struct ChunkedDocument {
  std::string id;
  std::string fields;
  int64_t folder = 0;  // The number of the folder that it is a file of, or 0.
  Digest digest = {};  // Of all that the chunks and the fields come from.
  std::vector<Chunk> chunks = {};
};

// A store's tables, kept in step with each other. It knows no model, and only one thread may use it
// at a time.
class DocumentStore {
 public:
  struct Counts {
    int64_t documents = 0;
    int64_t chunks = 0;
  };
  // What a filter lets through.
  struct Selection {
    FilteredDocuments documents;
    NodeSet nodes = {};
  };

  // With `new_settings`, a store is created if there is none.
  explicit DocumentStore(const std::filesystem::path& path,
                         const StoreSettings* new_settings = nullptr);

  const StoreSettings& settings() const { return settings_; }
  Database& database() { return database_; }
  // Reads all the codes and links now, where searches would read them as they need them.
  void LoadGraph();

  // These are transactions, as those of a Database. All the rest is called within one.
  void Read(const std::function<void()>& body);
  void Write(const std::function<void()>& body);

  VectorTable& vectors() { return vectors_; }
  Counts counts();
  // The most bytes of text that so many hits can have.
  int64_t BytesOfHits(int64_t count, bool are_distinct);
  std::optional<int64_t> NumberOf(const std::string& id);
  bool HasUnchanged(const ChunkedDocument& document);
  std::optional<Document> Get(const std::string& id);
  // The chunk with its document's id and fields.
  Hit ReadHit(const ScoredChunk& found);
  int32_t NodeOf(int64_t chunk);
  // It is remembered until the store changes, and lasts until the next call.
  const Selection& Select(const std::string& where);

  // Adds or replaces documents, whose ids differ, and removes others. `node_of` gives the node for
  // a chunk, which it may insert. Returns the ids to remove that no document had.
  std::vector<std::string> Change(std::span<const ChunkedDocument> documents,
                                  std::span<const std::string> removed,
                                  const std::function<int32_t(const Chunk&)>& node_of,
                                  StoreChanges& changes);

 private:
  // Appends the nodes that the document's chunks had.
  void Clear(int64_t document, std::vector<int32_t>& nodes);
  void Fill(int64_t number, const ChunkedDocument& document,
            const std::function<int32_t(const Chunk&)>& node_of);
  NodeSet NodesOf(const FilteredDocuments& documents);

  Database database_;
  StoreSettings settings_;
  VectorTable vectors_;
  std::map<std::string, Selection> selections_;
  int64_t stamp_of_selections_ = -1;
  int64_t bytes_of_selections_ = 0;
};

}  // namespace paddle_lite
