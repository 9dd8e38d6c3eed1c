// A thin layer over SQLite. Its errors are thrown, with the file's name.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): SQLite's names.
struct sqlite3;
struct sqlite3_stmt;
// NOLINTEND(readability-identifier-naming)

namespace paddle_lite {

// Whether the file starts as an SQLite database does. Closing a file drops all of the process's
// locks on it, so nothing else may read one for which this is true.
bool IsDatabase(const std::filesystem::path& path);

class Database;

// A statement that is being run.
class Cursor {
 public:
  Cursor(const Database& database, sqlite3_stmt* statement);

  // Returns false after the last row.
  bool Next();
  // These give a column of the current row. A view lasts until the next one.
  int64_t Integer(int column) const;
  double Real(int column) const;
  std::string_view Text(int column) const;
  // The values are copied, since SQLite does not align them.
  template <typename T>
  void Values(int column, std::vector<T>& values) const {
    const std::string_view bytes = Text(column);
    values.resize(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  }

 private:
  friend class Database;

  void Bind(int place, std::integral auto value) { BindInteger(place, value); }
  void BindInteger(int place, int64_t value);
  void Bind(int place, double value);
  void Bind(int place, std::string_view text);
  void Bind(int place, std::span<const std::byte> blob);

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;  // It is reset, not freed.
};

// A connection to a file with a write-ahead log: readers go on while one connection writes, and a
// transaction that has ended survives a crash. Only one thread may use it at a time.
class Database {
 public:
  Database(const std::filesystem::path& path, bool creates);
  Database(const Database&) = delete;
  ~Database();

  const std::string& name() const { return name_; }
  const std::filesystem::path& path() const { return path_; }
  // Whether the path now leads to another file, or to none.
  bool IsReplaced() const;

  // `sql` is a literal, which is compiled once, so users' text can only ever be one of the
  // `values`. One statement cannot have two cursors at a time.
  template <size_t kSize, typename... Values>
  Cursor Query(const char (&sql)[kSize], const Values&... values) {
    Cursor cursor(*this, Prepare(sql));
    [[maybe_unused]] int place = 0;
    (cursor.Bind(++place, values), ...);
    return cursor;
  }
  template <size_t kSize, typename... Values>
  void Run(const char (&sql)[kSize], const Values&... values) {
    for (Cursor cursor = Query(sql, values...); cursor.Next();) {
    }
  }
  // The first column of the first row.
  template <size_t kSize, typename... Values>
  std::optional<int64_t> Find(const char (&sql)[kSize], const Values&... values) {
    Cursor cursor = Query(sql, values...);
    return cursor.Next() ? std::optional(cursor.Integer(0)) : std::nullopt;
  }
  void RunScript(const char* statements);

  // The body sees one state of the file throughout.
  void Read(const std::function<void()>& body);
  // Waits for any other writer. If this throws, none of the body's changes is made.
  void Write(const std::function<void()>& body);
  void set_longest_wait(std::chrono::seconds wait) { longest_wait_ = wait; }
  // Gives a new file its write-ahead log.
  void StartLog();

  // Throws unless SQLite's result is a success.
  void Check(int result) const;

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  using FileId = std::pair<uint64_t, uint64_t>;

  void Open(bool creates);
  sqlite3_stmt* Prepare(const char* sql);
  void FinishTransaction(const std::function<void()>& body);

  std::string name_;
  std::filesystem::path path_;  // Absolute.
  std::optional<FileId> id_;
  std::chrono::seconds longest_wait_ = std::chrono::minutes(10);  // For another writer.
  // It is set if the file is read without locks, and so must not change.
  std::optional<std::filesystem::file_time_type> frozen_at_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, nullptr};
  std::unordered_map<const char*, Statement> statements_;
};

}  // namespace paddle_lite
