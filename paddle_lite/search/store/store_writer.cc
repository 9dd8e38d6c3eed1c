#include "paddle_lite/search/store/store_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "base/json.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

constexpr std::chrono::seconds kTimeBetweenCommits(2);
constexpr int64_t kMostPendingChunks = 20'000;
constexpr size_t kBytesEmbeddedAtOnce = 32 << 10;
constexpr size_t kMaxIdBytes = 4096;

// A row's `title` heads its text.
std::string TitleInFields(std::string_view fields) {
  for (const auto& [name, value] : MembersAsWritten(fields)) {
    if (FoldCase(name) != "title" || !value.starts_with('"')) continue;
    std::string title(Trim(ParseJson(value).get<std::string>()));
    std::ranges::replace_if(title, [](char c) { return c == '\n' || c == '\r' || c == '\0'; }, ' ');
    return title;
  }
  return "";
}

Digest DigestOfContent(std::string_view fields, const DocumentText& text) {
  std::string all = fmt::format("{}\n{}\n", fields, text.headings.size());
  for (const Heading& heading : text.headings)
    all += fmt::format("{} {}\n", heading.begin, heading.level);
  for (const auto& [offset, line] : text.lines) all += fmt::format("{} ", line);
  return DigestOf(all += text.text);
}

}  // namespace

StoreWriter::StoreWriter(StoreDriver& driver, WriteOptions options)
    : driver_(driver),
      store_(driver.store()),
      options_(std::move(options)),
      chunker_(driver.document_input(), store_.settings().prompts.document) {}

void StoreWriter::Note(const std::string& notice) const {
  if (options_.notice) options_.notice(notice);
}

void StoreWriter::Check(Document& document) {
  for (const auto& [name, text] : {std::pair("an id", &document.id), {"a text", &document.text}})
    Require(IsValidUtf8(*text) && text->find('\0') == std::string::npos,
            "expected {} in UTF-8 without NUL characters", name);
  document.id = Trim(document.id);
  Require(document.id.size() <= kMaxIdBytes, "expected an id of at most {} bytes, got {}",
          kMaxIdBytes, document.id.size());
  Require(document.text.size() <= kMaxDocumentBytes, "expected a text of at most {} bytes, got {}",
          kMaxDocumentBytes, document.text.size());
  if (document.fields != "{}") {
    document.fields = Trim(document.fields);
    Require(document.fields.starts_with('{') && document.fields.find('\0') == std::string::npos,
            "expected a JSON object as the fields, got {:.60}", document.fields);
    CheckFields(document.fields);
    // These can only be layout, and an answer is one line.
    std::erase_if(document.fields, [](char c) { return c == '\n' || c == '\r' || c == '\t'; });
  }
  if (!document.id.empty()) return;
  const Digest digest = DigestOf(document.fields + document.text);
  for (const std::byte each : std::span(digest).first(10))
    document.id += fmt::format("{:02x}", static_cast<int>(each));
}

void StoreWriter::Put(Document document, std::span<const float> vector) {
  Check(document);
  const DocumentText text{.text = std::move(document.text),
                          .title = TitleInFields(document.fields)};
  Take({std::move(document.id), std::move(document.fields)}, text, vector);
}

void StoreWriter::PutFile(const std::string& id, const DocumentText& text,
                          const std::string& fields, int64_t folder) {
  Take({id, fields, folder}, text, {});
}

void StoreWriter::Remove(const std::string& id) { removed_.emplace(Trim(id)); }

void StoreWriter::PassOver(const std::string& place, const std::string& reason) {
  changes_.passed_over.emplace_back(place, reason);
}

void StoreWriter::Take(ChunkedDocument document, const DocumentText& text,
                       std::span<const float> vector) {
  Require(!removed_.contains(document.id), "\"{}\" is both added and removed", document.id);
  if (!ids_.insert(DigestOf(document.id)).second) repeated_ids_.Add(document.id);
  document.digest = DigestOfContent(document.fields, text);
  // In a change that is one transaction, another writer must not come between this and the commit.
  if (options_.is_long && !places_in_pending_.contains(document.id) &&
      store_.HasUnchanged(document)) {
    ++changes_.unchanged;
    return;
  }
  document.chunks = chunker_.Cut(text);
  Require(std::ssize(document.chunks) <= FirstChunkOf(1), "\"{}\" has more than {} chunks",
          document.id, FirstChunkOf(1));
  for (const Chunk& chunk : document.chunks) {
    std::string embedded = chunk.EmbeddedText();
    const Digest digest = DigestOf(embedded);
    if (vectors_.contains(digest) || store_.vectors().Has(digest)) continue;
    const bool is_given = !vector.empty() && embedded == text.text;
    vectors_[digest].assign(vector.begin(), is_given ? vector.end() : vector.begin());
    if (is_given) continue;
    waiting_bytes_ += embedded.size();
    waiting_texts_.push_back(std::move(embedded));
  }
  pending_chunks_ += 1 + std::ssize(document.chunks);
  const auto [place, is_new] = places_in_pending_.try_emplace(document.id, pending_.size());
  (is_new ? pending_.emplace_back() : pending_[place->second]) = std::move(document);

  if (waiting_bytes_ >= kBytesEmbeddedAtOnce) EmbedWaitingTexts();
  if (options_.is_long && (pending_chunks_ >= kMostPendingChunks ||
                           Clock::now() - last_commit_ >= kTimeBetweenCommits)) {
    Commit({});
    if (options_.on_progress) {
      options_.on_progress(fmt::format("{}{} documents done, {} chunks embedded", ids_.size(),
                                       expected_ > 0 ? fmt::format(" of {}", expected_) : "",
                                       changes_.embedded_chunks));
    }
  }
}

void StoreWriter::Embed(std::span<const std::string> texts) {
  RowPredictor& embedder = driver_.document_embedder();
  while (!texts.empty()) {
    const auto some = texts.first(std::min<size_t>(texts.size(), embedder.batch_size()));
    texts = texts.subspan(some.size());
    EmbedTexts(embedder, std::vector<std::string_view>(some.begin(), some.end()));
    for (int64_t i = 0; i < std::ssize(some); ++i) {
      const std::span<const float> vector = embedder.VectorOf(i);
      vectors_[DigestOf(some[i])].assign(vector.begin(), vector.end());
    }
    changes_.embedded_chunks += std::ssize(some);
    if (options_.on_embedded) options_.on_embedded(TokensInBatch(embedder.inputs()));
  }
}

void StoreWriter::EmbedWaitingTexts() {
  waiting_bytes_ = 0;
  if (!waiting_texts_.empty()) Embed(std::exchange(waiting_texts_, {}));
}

int32_t StoreWriter::NodeOf(const Chunk& chunk) {
  const std::string text = chunk.EmbeddedText();
  const Digest digest = DigestOf(text);
  if (const std::optional<int32_t> node = store_.vectors().Find(digest)) return *node;
  if (!vectors_.contains(digest))
    Embed({&text, 1});  // The store has lost it since it was looked up.
  const std::vector<float>& vector = vectors_.at(digest);
  Require(std::ranges::all_of(vector, [](float value) { return std::isfinite(value); }),
          "the model gives NaN or infinity for \"{:.60}\"", text);
  return store_.vectors().Insert(digest, vector);
}

void StoreWriter::Commit(std::span<const std::string> removed) {
  EmbedWaitingTexts();
  std::vector<std::string> absent;
  if (!pending_.empty() || !removed.empty()) {
    store_.Write([&] {
      absent =
          store_.Change(pending_, removed, std::bind_front(&StoreWriter::NodeOf, this), changes_);
    });
  }
  if (!absent.empty())
    Note(fmt::format("ids to remove that no document has: {}, such as \"{:.100}\"", absent.size(),
                     absent[0]));
  pending_.clear();
  places_in_pending_.clear();
  pending_chunks_ = 0;
  vectors_.clear();
  last_commit_ = Clock::now();
}

void StoreWriter::ExtendGraph() {
  constexpr int64_t kLeastInTransaction = 16'384;
  constexpr int64_t kSpareNodes = 16;
  VectorTable& vectors = store_.vectors();
  Database& database = store_.database();
  if (options_.approximate) {
    store_.Write([&] {
      database.Run("UPDATE settings SET approximate = ?", *options_.approximate);
      if (!*options_.approximate) vectors.Unlink();
    });
  }
  const auto is_due = [&] {
    const int64_t choice =
        database.Find("SELECT ifnull(approximate, -1) FROM settings").value_or(-1);
    return vectors.unlinked() > 0 && choice != 0 &&
           (choice > 0 || vectors.linked() > 0 || vectors.unlinked() >= Hnsw::kLargeSize);
  };
  int64_t budget = options_.is_long ? INT64_MAX : kSpareNodes + 2 * changes_.embedded_chunks;
  for (store_.Read([] {}); budget > 0 && is_due();) {
    // Each transaction rewrites the links of many earlier nodes, so they grow with the graph.
    const int64_t count = std::min(budget, std::max(kLeastInTransaction, vectors.linked() / 8));
    if (options_.on_progress && vectors.unlinked() > kLeastInTransaction / 8)
      options_.on_progress(fmt::format("{} of {} vectors are in the graph", vectors.linked(),
                                       vectors.linked() + vectors.unlinked()));
    store_.Write([&] { vectors.Link(count, driver_.threads()); });
    budget -= count;
    // This lets another writer have its turn.
    if (budget > 0 && is_due()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

StoreChanges StoreWriter::Finish() {
  Commit(std::vector(removed_.begin(), removed_.end()));
  if (repeated_ids_.count > 0)
    Note(fmt::format("rows that replace an earlier one with the same id: {}, such as \"{:.100}\"",
                     repeated_ids_.count, repeated_ids_.first));
  try {
    ExtendGraph();
  } catch (const Error& error) {
    Fail("the documents are saved, and the next change will finish the graph: {}", error.what());
  }
  return std::move(changes_);
}

}  // namespace paddle_lite
