#include "paddle_lite/io/sqlite.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "base/check.h"
#include "base/file_lock.h"
#include "paddle_lite/io/document_module.h"

namespace paddle_lite {
namespace {

constexpr std::chrono::milliseconds kPollForLock(1);

// The files that this process has connections to, by their device and inode.
struct OpenDatabases {
  static OpenDatabases& Get() {
    static auto* const kOnly = new OpenDatabases;  // A connection may outlive static objects.
    return *kOnly;
  }

  std::mutex mutex;
  std::multiset<std::pair<uint64_t, uint64_t>> files;
};

std::optional<std::pair<uint64_t, uint64_t>> IdOfRegularFile(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair<uint64_t, uint64_t>(status.st_dev, status.st_ino);
}

bool HasLog(const std::filesystem::path& path) {
  return IdOfRegularFile(path.string() + "-wal").has_value();
}

// SQLite's own handler backs off to 100 ms, and would miss the gaps between a long job's
// transactions.
int WaitForLock(void* longest_wait, int attempts) {
  std::this_thread::sleep_for(kPollForLock);
  return attempts < *static_cast<std::chrono::seconds*>(longest_wait) / kPollForLock ? 1 : 0;
}

}  // namespace

bool IsDatabase(const std::filesystem::path& path) {
  constexpr std::string_view kStart = "SQLite format 3";
  OpenDatabases& open = OpenDatabases::Get();
  const std::scoped_lock lock(open.mutex);
  const auto id = IdOfRegularFile(path);
  if (!id || open.files.contains(*id)) return id.has_value();
  std::array<char, kStart.size()> start{};
  std::ifstream(path).read(start.data(), start.size());
  return kStart == std::string_view(start.data(), start.size());
}

Cursor::Cursor(const Database& database, sqlite3_stmt* statement)
    : database_(database), statement_(statement, LAZY_FUNCTION(sqlite3_reset)) {}

bool Cursor::Next() {
  const int result = LAZY_FUNCTION(sqlite3_step)(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.Check(result);
  return result == SQLITE_ROW;
}

int64_t Cursor::Integer(int column) const {
  return LAZY_FUNCTION(sqlite3_column_int64)(statement_.get(), column);
}

double Cursor::Real(int column) const {
  return LAZY_FUNCTION(sqlite3_column_double)(statement_.get(), column);
}

std::string_view Cursor::Text(int column) const {
  const void* bytes = LAZY_FUNCTION(sqlite3_column_blob)(statement_.get(), column);
  if (bytes == nullptr) return "";
  return {static_cast<const char*>(bytes),
          static_cast<size_t>(LAZY_FUNCTION(sqlite3_column_bytes)(statement_.get(), column))};
}

void Cursor::BindInteger(int place, int64_t value) {
  database_.Check(LAZY_FUNCTION(sqlite3_bind_int64)(statement_.get(), place, value));
}

void Cursor::Bind(int place, double value) {
  database_.Check(LAZY_FUNCTION(sqlite3_bind_double)(statement_.get(), place, value));
}

// In these two, a null pointer would mean NULL.
// NOLINTBEGIN(performance-no-int-to-ptr): that is what SQLITE_TRANSIENT is.
void Cursor::Bind(int place, std::string_view text) {
  database_.Check(LAZY_FUNCTION(sqlite3_bind_text64)(statement_.get(), place,
                                                     text.empty() ? "" : text.data(), text.size(),
                                                     SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Cursor::Bind(int place, std::span<const std::byte> blob) {
  const void* bytes = blob.empty() ? static_cast<const void*>("") : blob.data();
  database_.Check(LAZY_FUNCTION(sqlite3_bind_blob64)(statement_.get(), place, bytes, blob.size(),
                                                     SQLITE_TRANSIENT));
}
// NOLINTEND(performance-no-int-to-ptr)

Database::Database(const std::filesystem::path& path, bool creates) : name_(path.string()) {
  std::error_code ignored;  // Opening the file reports any fault of its path.
  path_ = weakly_canonical(absolute(path, ignored), ignored);
  OpenDatabases& open = OpenDatabases::Get();
  const std::scoped_lock lock(open.mutex);
  Open(creates);
  // A file from elsewhere could make its schema run code, or a query run for ever.
  for (const auto& [option, value] : {std::pair(SQLITE_DBCONFIG_DEFENSIVE, 1),
                                      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
                                      {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
                                      {SQLITE_DBCONFIG_ENABLE_VIEW, 0}})
    Check(LAZY_FUNCTION(sqlite3_db_config)(connection_.get(), option, value, nullptr));
  Check(LAZY_FUNCTION(sqlite3_busy_handler)(connection_.get(), WaitForLock, &longest_wait_));
  id_ = IdOfRegularFile(path_);
  if (id_) open.files.insert(*id_);
}

void Database::Open(bool creates) {
  FileLock creation;
  if (creates && !IdOfRegularFile(path_)) {
    // A deleted file's log may still be there, and in use by a server.
    creation = FileLock::OnFolder(path_.parent_path());
    for (const char* ending : {"-wal", "-shm"}) {
      if (!IdOfRegularFile(path_)) unlink((path_.string() + ending).c_str());
    }
  }
  std::string uri = "file:";
  for (const unsigned char c : path_.string()) uri += fmt::format("%{:02x}", c);
  // Locking needs two more files, which a reader of a read-only store cannot make.
  const bool is_read_only =
      access(path_.parent_path().c_str(), W_OK) != 0 || access(path_.c_str(), W_OK) != 0;
  if (is_read_only && IdOfRegularFile(path_) && !HasLog(path_)) {
    std::error_code ignored;
    frozen_at_ = last_write_time(path_, ignored);
    uri += "?immutable=1";
  }
  sqlite3* connection = nullptr;
  const int result =
      LAZY_FUNCTION(sqlite3_open_v2)(uri.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                                         (creates ? SQLITE_OPEN_CREATE : 0),
                                     nullptr);
  connection_ = {connection, LAZY_FUNCTION(sqlite3_close_v2)};
  Check(result);
}

Database::~Database() {
  statements_.clear();
  connection_.reset();
  OpenDatabases& open = OpenDatabases::Get();
  const std::scoped_lock lock(open.mutex);
  if (id_) open.files.erase(open.files.find(*id_));
}

bool Database::IsReplaced() const {
  std::error_code ignored;
  return IdOfRegularFile(path_) != id_ ||
         (frozen_at_ && (HasLog(path_) || last_write_time(path_, ignored) != *frozen_at_));
}

void Database::Check(int result) const {
  if (result == SQLITE_OK) return;
  Require(result != SQLITE_BUSY, "{}: another writer has kept it locked for {} seconds; try again",
          name_, longest_wait_.count());
  const int cause = LAZY_FUNCTION(sqlite3_system_errno)(connection_.get());
  const bool has_cause = cause != 0 && (result == SQLITE_CANTOPEN || result == SQLITE_IOERR);
  Fail("{}: {}{}", name_, LAZY_FUNCTION(sqlite3_errmsg)(connection_.get()),
       has_cause ? ": " + std::generic_category().message(cause) : "");
}

sqlite3_stmt* Database::Prepare(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end())
    return found->second.get();
  sqlite3_stmt* statement = nullptr;
  Check(LAZY_FUNCTION(sqlite3_prepare_v3)(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT,
                                          &statement, nullptr));
  statements_.emplace(sql, Statement(statement, LAZY_FUNCTION(sqlite3_finalize)));
  return statement;
}

void Database::RunScript(const char* statements) {
  Check(LAZY_FUNCTION(sqlite3_exec)(connection_.get(), statements, nullptr, nullptr, nullptr));
}

void Database::StartLog() {
  // SQLite does not wait for the lock that this needs.
  const FileLock creation = FileLock::OnFolder(path_.parent_path());
  int result = SQLITE_BUSY;
  for (int attempts = 0;
       result == SQLITE_BUSY && (attempts == 0 || WaitForLock(&longest_wait_, attempts) != 0);
       ++attempts) {
    result = LAZY_FUNCTION(sqlite3_exec)(connection_.get(), "PRAGMA journal_mode = WAL", nullptr,
                                         nullptr, nullptr);
  }
  Check(result);
}

void Database::Read(const std::function<void()>& body) {
  Run("BEGIN");
  FinishTransaction(body);
}

void Database::Write(const std::function<void()>& body) {
  Run("BEGIN IMMEDIATE");
  FinishTransaction(body);
}

void Database::FinishTransaction(const std::function<void()>& body) {
  try {
    body();
    Run("COMMIT");
  } catch (...) {
    // After a full disk SQLite may have rolled back already, so this may fail.
    LAZY_FUNCTION(sqlite3_exec)(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace paddle_lite
