#include "paddle_lite/search/store/document_store.h"

#include <algorithm>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/search/exclusions.h"
#include "paddle_lite/search/store/keywords.h"
#include "paddle_lite/text/characters.h"

namespace paddle_lite {
namespace {

std::filesystem::path ExistingStore(const std::filesystem::path& path) {
  std::error_code absent;
  Require(exists(path, absent), "{0}: there is no such store; make it with `index --output={0}`",
          path.string());
  return path;
}

}  // namespace

DocumentStore::DocumentStore(const std::filesystem::path& path, const StoreSettings* new_settings)
    : database_(new_settings != nullptr ? path : ExistingStore(path), new_settings != nullptr),
      settings_(OpenStoreTables(database_, new_settings)),
      vectors_(database_, settings_.width) {}

void DocumentStore::Read(const std::function<void()>& body) {
  database_.Read([&] {
    vectors_.Begin();
    body();
  });
}

void DocumentStore::Write(const std::function<void()>& body) {
  try {
    database_.Write([&] {
      vectors_.Begin();
      body();
      vectors_.Flush();
    });
  } catch (...) {
    vectors_.Discard();
    throw;
  }
}

void DocumentStore::LoadGraph() {
  if (!vectors_.is_loaded()) Read([&] { vectors_.LoadAll(); });
}

DocumentStore::Counts DocumentStore::counts() {
  Cursor row = database_.Query("SELECT documents, chunks FROM counts");
  RequireSoundStore(row.Next(), database_);
  return {row.Integer(0), row.Integer(1)};
}

int64_t DocumentStore::BytesOfHits(int64_t count, bool are_distinct) {
  const std::optional<int64_t> bytes = database_.Find(
      "SELECT total(hit_bytes) FROM (SELECT hit_bytes FROM documents ORDER BY hit_bytes DESC LIMIT "
      "?)",
      are_distinct ? count : 1);
  return std::clamp<int64_t>(bytes.value_or(0), 0, INT32_MAX) * (are_distinct ? 1 : count);
}

std::optional<int64_t> DocumentStore::NumberOf(const std::string& id) {
  const auto number = database_.Find("SELECT number FROM documents WHERE id = ?", id);
  RequireSoundStore(!number || (*number > 0 && *number <= UINT32_MAX), database_);
  return number;
}

bool DocumentStore::HasUnchanged(const ChunkedDocument& document) {
  return database_
      .Find("SELECT 1 FROM documents WHERE id = ? AND digest = ? AND folder = ?", document.id,
            document.digest, document.folder)
      .has_value();
}

std::optional<Document> DocumentStore::Get(const std::string& id) {
  Document document{std::string(Trim(id)), ""};
  const std::optional<int64_t> number = NumberOf(document.id);
  if (!number) return std::nullopt;
  if (Cursor row = database_.Query("SELECT fields FROM documents WHERE number = ?", *number);
      row.Next())
    document.fields = row.Text(0);
  for (Cursor row =
           database_.Query("SELECT text FROM chunks WHERE key >= ? AND key < ? ORDER BY key",
                           FirstChunkOf(*number), FirstChunkOf(*number + 1));
       row.Next();)
    document.text += row.Text(0);
  RequireSoundStore(IsJson(document.fields), database_);
  return document;
}

Hit DocumentStore::ReadHit(const ScoredChunk& found) {
  Cursor row = database_.Query(
      "SELECT id, fields, text, body, start, line, headings FROM documents, chunks "
      "WHERE number = ? AND key = ?",
      DocumentOfChunk(found.chunk), found.chunk);
  RequireSoundStore(row.Next() && static_cast<size_t>(row.Integer(3)) <= row.Text(2).size(),
                    database_);
  Hit hit{{std::string(row.Text(0)), std::string(Trim(row.Text(2).substr(row.Integer(3)))),
           std::string(row.Text(1))},
          found.score,
          SplitList(row.Text(6), '\n'),
          row.Integer(4)};
  RequireSoundStore(
      IsValidUtf8(hit.text) && (hit.fields == "{}" || IsJson(hit.fields)) && hit.start <= INT32_MAX,
      database_);
  hit.end = hit.start + static_cast<int64_t>(subwords::CountCharacters(hit.text));
  hit.line = row.Integer(5);
  return hit;
}

int32_t DocumentStore::NodeOf(int64_t chunk) {
  const int64_t node = database_.Find("SELECT node FROM chunks WHERE key = ?", chunk).value_or(-1);
  RequireSoundStore(node >= 0 && node < vectors_.slots(), database_);
  return static_cast<int32_t>(node);
}

NodeSet DocumentStore::NodesOf(const FilteredDocuments& documents) {
  NodeSet set{.has = std::vector<bool>(vectors_.slots())};
  const auto mark = [&](Cursor row) {
    while (row.Next()) {
      const auto document = static_cast<size_t>(DocumentOfChunk(row.Integer(0)));
      if (document >= documents.has.size() || !documents.has[document]) continue;
      RequireSoundStore(static_cast<size_t>(row.Integer(1)) < set.has.size(), database_);
      set.has[row.Integer(1)] = true;
    }
  };
  constexpr int64_t kCostOfLookup = 25;  // In rows of a scan.
  if (documents.count * kCostOfLookup > counts().documents) {
    mark(database_.Query("SELECT key, node FROM chunks INDEXED BY chunks_by_node"));
  } else {
    for (int64_t document = 0; document < std::ssize(documents.has); ++document) {
      if (documents.has[document])
        mark(database_.Query("SELECT key, node FROM chunks WHERE key >= ? AND key < ?",
                             FirstChunkOf(document), FirstChunkOf(document + 1)));
    }
  }
  for (int32_t node = 0; node < vectors_.slots(); ++node) {
    if (set.has[node]) set.nodes.push_back(node);
  }
  return set;
}

const DocumentStore::Selection& DocumentStore::Select(const std::string& where) {
  constexpr int64_t kMostBytes = 64 << 20;
  if (stamp_of_selections_ != vectors_.stamp() || bytes_of_selections_ > kMostBytes) {
    selections_.clear();
    stamp_of_selections_ = vectors_.stamp();
    bytes_of_selections_ = 0;
  }
  if (const auto known = selections_.find(where); known != selections_.end()) return known->second;
  Selection selection{FilterDocuments(database_, where)};
  selection.nodes = NodesOf(selection.documents);
  constexpr int64_t kBytesOfEntry = 1000;
  bytes_of_selections_ += kBytesOfEntry + std::ssize(where) +
                          4 * std::ssize(selection.nodes.nodes) +
                          (std::ssize(selection.documents.has) + vectors_.slots()) / 8;
  return selections_.emplace(where, std::move(selection)).first->second;
}

void DocumentStore::Clear(int64_t document, std::vector<int32_t>& nodes) {
  const int64_t before = std::ssize(nodes);
  for (Cursor row = database_.Query("DELETE FROM chunks WHERE key >= ? AND key < ? RETURNING node",
                                    FirstChunkOf(document), FirstChunkOf(document + 1));
       row.Next();)
    nodes.push_back(static_cast<int32_t>(row.Integer(0)));
  RemoveKeywords(database_, document);
  RemoveFields(database_, document);
  database_.Run("DELETE FROM documents WHERE number = ?", document);
  database_.Run("UPDATE counts SET documents = documents - 1, chunks = chunks - ?",
                std::ssize(nodes) - before);
}

void DocumentStore::Fill(int64_t number, const ChunkedDocument& document,
                         const std::function<int32_t(const Chunk&)>& node_of) {
  AddFields(database_, number, document.fields);
  // A file is also found by its name.
  const std::string name = document.folder > 0 ? std::filesystem::path(document.id).stem() : "";
  int64_t key = FirstChunkOf(number);
  size_t largest = 0;
  for (const Chunk& chunk : document.chunks) {
    std::string headings;
    for (const std::string& heading : chunk.headings) (headings += heading) += '\n';
    database_.Run("INSERT INTO chunks VALUES(?, ?, ?, ?, ?, ?, ?)", key, node_of(chunk), chunk.body,
                  chunk.start, chunk.line, headings, chunk.text);
    AddKeywords(database_, key++, headings + name, chunk.Body());
    largest = std::max(largest, headings.size() + chunk.text.size());
  }
  database_.Run("INSERT INTO documents VALUES(?, ?, ?, ?, ?, ?)", number, document.id,
                document.folder, document.digest,
                largest + document.id.size() + document.fields.size(), document.fields);
  database_.Run("UPDATE counts SET documents = documents + 1, chunks = chunks + ?",
                document.chunks.size());
}

std::vector<std::string> DocumentStore::Change(std::span<const ChunkedDocument> documents,
                                               std::span<const std::string> removed,
                                               const std::function<int32_t(const Chunk&)>& node_of,
                                               StoreChanges& changes) {
  int64_t last = database_.Find("SELECT max(number) FROM documents").value_or(0);
  Require(last >= 0 && last < UINT32_MAX - std::ssize(documents),
          "{}: a store has at most {} documents", database_.name(), UINT32_MAX);
  // FTS5 writes out its buffer whenever a key is lower than the last, so both steps go in order.
  std::vector<int64_t> cleared;
  std::map<int64_t, const ChunkedDocument*> filled;
  for (const ChunkedDocument& document : documents) {
    if (HasUnchanged(document)) {
      ++changes.unchanged;
      continue;
    }
    const std::optional<int64_t> number = NumberOf(document.id);
    if (number) cleared.push_back(*number);
    filled[number ? *number : ++last] = &document;
    ++(number ? changes.replaced : changes.added);
  }
  std::vector<std::string> absent;
  for (const std::string& id : removed) {
    const std::optional<int64_t> number = NumberOf(id);
    number ? cleared.push_back(*number) : absent.push_back(id);
  }
  changes.removed += std::ssize(removed) - std::ssize(absent);
  std::ranges::sort(cleared);
  std::vector<int32_t> old_nodes;
  for (const int64_t number : cleared) Clear(number, old_nodes);
  for (const auto& [number, document] : filled) Fill(number, *document, node_of);
  SortAndDeduplicate(old_nodes);
  for (const int32_t node : old_nodes) {
    if (!database_.Find("SELECT 1 FROM chunks WHERE node = ?", node)) vectors_.Erase(node);
  }
  return absent;
}

}  // namespace paddle_lite
