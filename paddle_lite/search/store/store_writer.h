#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "paddle_lite/search/store/store_driver.h"

namespace paddle_lite {

struct WriteOptions {
  // Whether it commits every few seconds, and builds all of a graph that is due. Otherwise the
  // whole change is one transaction, and the work on the graph is in proportion to it.
  bool is_long = false;
  std::optional<bool> approximate = {};  // The store remembers it.
  Notice notice = {};
  // Each of these may throw, to stop the work.
  std::function<void(const std::string&)> on_progress = {};
  std::function<void(int64_t tokens)> on_embedded = {};
};

// One change to a store. It embeds only texts that the store does not have, and does so before it
// makes other writers wait.
class StoreWriter {
 public:
  StoreWriter(StoreDriver& driver, WriteOptions options);

  DocumentStore& store() { return store_; }
  bool is_long() const { return options_.is_long; }
  void Note(const std::string& notice) const;
  // For the lines on progress.
  void ExpectMore(int64_t documents) { expected_ += documents; }

  // Throws unless a store can take the document. Gives it an id if it has none.
  static void Check(Document& document);
  // `vector`, if it is given, is the whole text's. It is used if that makes one chunk.
  void Put(Document document, std::span<const float> vector = {});
  void PutFile(const std::string& id, const DocumentText& text, const std::string& fields,
               int64_t folder);
  void PassOver(const std::string& place, const std::string& reason);
  // It is done last, so that a document that has only moved keeps its vectors.
  void Remove(const std::string& id);
  bool HasPut(const std::string& id) const { return ids_.contains(DigestOf(id)); }

  StoreChanges Finish();

 private:
  using Clock = std::chrono::steady_clock;

  void Take(ChunkedDocument document, const DocumentText& text, std::span<const float> vector);
  void Embed(std::span<const std::string> texts);
  void EmbedWaitingTexts();
  int32_t NodeOf(const Chunk& chunk);
  void Commit(std::span<const std::string> removed);
  void ExtendGraph();

  StoreDriver& driver_;
  DocumentStore& store_;
  WriteOptions options_;
  Chunker chunker_;
  StoreChanges changes_;
  std::set<Digest> ids_;  // Of all the documents so far.
  NotedValues repeated_ids_;
  std::set<std::string> removed_;
  int64_t expected_ = 0;
  // The rest is for the next transaction.
  std::vector<ChunkedDocument> pending_;
  std::unordered_map<std::string, size_t> places_in_pending_;
  int64_t pending_chunks_ = 0;
  std::vector<std::string> waiting_texts_;
  size_t waiting_bytes_ = 0;
  std::map<Digest, std::vector<float>> vectors_;  // Those of the waiting texts are empty.
  Clock::time_point last_commit_ = Clock::now();
};

}  // namespace paddle_lite
