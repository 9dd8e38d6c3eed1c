#include "paddle_lite/search/store/store_file.h"

#include "base/check.h"
#include "paddle_lite/io/paths.h"

namespace paddle_lite {
namespace {

constexpr int64_t kStoreApplicationId = 0x504C5354;  // "PLST"
constexpr int64_t kStoreVersion = 1;

constexpr const char* kStoreTables = R"(
CREATE TABLE settings(model TEXT, query_layer TEXT, candidate_layer TEXT, query_prompt TEXT,
  document_prompt TEXT, width INTEGER, approximate INTEGER, centre BLOB);
CREATE TABLE counts(documents INTEGER, chunks INTEGER);
INSERT INTO counts VALUES(0, 0);

CREATE TABLE folders(number INTEGER PRIMARY KEY, path TEXT, path_from_store TEXT, prefix TEXT);
CREATE TABLE documents(number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, folder INTEGER,
  digest BLOB, hit_bytes INTEGER, fields TEXT);
CREATE INDEX documents_by_size ON documents(hit_bytes);
CREATE INDEX documents_by_folder ON documents(folder) WHERE folder > 0;
CREATE TABLE chunks(key INTEGER PRIMARY KEY, node INTEGER, body INTEGER, start INTEGER,
  line INTEGER, headings TEXT, text TEXT);
CREATE INDEX chunks_by_node ON chunks(node);
CREATE TABLE fields(name TEXT, kind INTEGER, value, document INTEGER,
  PRIMARY KEY(name, kind, value, document)) WITHOUT ROWID;
CREATE INDEX fields_by_document ON fields(document);
CREATE VIRTUAL TABLE keywords USING fts5(terms, tokenize = 'porter ascii');

CREATE TABLE vectors(node INTEGER PRIMARY KEY, digest BLOB UNIQUE, vector BLOB);
CREATE TABLE codes(node INTEGER PRIMARY KEY, code BLOB);
CREATE TABLE links(node INTEGER PRIMARY KEY, lists BLOB);
CREATE TABLE unlinked_nodes(node INTEGER PRIMARY KEY);
CREATE TABLE free_nodes(node INTEGER PRIMARY KEY);
CREATE TABLE graph(generation INTEGER, nodes INTEGER, linked INTEGER, unlinked INTEGER,
  entry INTEGER, stamp INTEGER);
INSERT INTO graph VALUES(0, 0, 0, 0, -1, 0);
CREATE TABLE changes(generation INTEGER PRIMARY KEY, stamp_before INTEGER, nodes BLOB);
)";

bool HasNoTables(Database& database) { return !database.Find("SELECT 1 FROM sqlite_master"); }

void CreateStoreTables(Database& database, const StoreSettings& settings) {
  database.RunScript("PRAGMA page_size = 8192");
  database.StartLog();
  database.Write([&] {
    if (!HasNoTables(database)) return;  // Another process was first.
    database.RunScript(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                   kStoreApplicationId, kStoreVersion, kStoreTables)
                           .c_str());
    database.Run("INSERT INTO settings VALUES(?, ?, ?, ?, ?, ?, NULL, NULL)", settings.model,
                 settings.query_layer, settings.candidate_layer, settings.prompts.query,
                 settings.prompts.document, settings.width);
  });
}

}  // namespace

bool IsStorePath(const std::filesystem::path& path) {
  std::error_code absent;
  if (is_regular_file(path, absent) && !is_empty(path, absent)) return IsDatabase(path);
  const std::string ending = FileEnding(path);
  return ending == ".db" || ending == ".sqlite" || ending == ".sqlite3";
}

StoreSettings OpenStoreTables(Database& database, const StoreSettings* new_settings) {
  // Deleted text is overwritten, where it would otherwise stay in the file's free pages.
  database.RunScript(
      "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON;"
      "PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 67108864");
  if (new_settings != nullptr && HasNoTables(database)) CreateStoreTables(database, *new_settings);
  Require(database.Find("PRAGMA application_id") == kStoreApplicationId,
          "{}: expected a store, as `paddle_trainer index` writes, got {}", database.name(),
          HasNoTables(database) ? "an empty file" : "another program's database");
  const int64_t version = database.Find("PRAGMA user_version").value_or(0);
  Require(
      version <= kStoreVersion,
      "{}: the store has version {}, and this paddle_lite reads up to version {}; use a newer one",
      database.name(), version, kStoreVersion);
  Cursor row = database.Query(
      "SELECT model, query_layer, candidate_layer, query_prompt, document_prompt, width FROM "
      "settings");
  RequireSoundStore(row.Next(), database);
  const auto text = [&](int column) { return std::string(row.Text(column)); };
  return {text(0), text(1), text(2), {text(3), text(4)}, row.Integer(5)};
}

void RequireSoundStore(bool holds, const Database& database) {
  Require(holds, "{}: the store is damaged; restore it from a copy, or make it again",
          database.name());
}

}  // namespace paddle_lite
