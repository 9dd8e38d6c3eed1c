// Documents from the files of folders.

#include <algorithm>
#include <array>
#include <set>

#include "base/json.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/search/store/document_sources.h"

namespace paddle_lite {
namespace {

using Path = std::filesystem::path;

// A folder that a store has files of. A file's id is the prefix, and then its path in the folder.
struct KnownFolder {
  int64_t number;
  Path place;
  Path beside_store;  // Where it would be if it had moved together with the store.
  std::string prefix;
};

bool IsAtOrBelow(const Path& inner, const Path& outer) {
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

Path RealPath(const Path& given) {
  std::error_code ignored;  // Reading it reports any fault.
  return weakly_canonical(absolute(given, ignored), ignored);
}

std::vector<KnownFolder> ReadKnownFolders(Database& database) {
  std::vector<KnownFolder> folders;
  for (Cursor row = database.Query("SELECT number, path, path_from_store, prefix FROM folders");
       row.Next();) {
    const Path beside = RealPath(database.path().parent_path() / row.Text(2));
    folders.push_back({row.Integer(0), row.Text(1), beside, std::string(row.Text(3))});
  }
  return folders;
}

std::vector<std::string> IdsOfFolder(Database& database, const KnownFolder& folder) {
  std::vector<std::string> ids;
  for (Cursor row = database.Query("SELECT id FROM documents WHERE folder = ? AND folder > 0",
                                   folder.number);
       row.Next();) {
    if (row.Text(0).starts_with(folder.prefix)) ids.emplace_back(row.Text(0));
  }
  return ids;
}

// Where the folder is now, if it has been moved, or copied with its store, to about that path. To
// take another folder for it would drop its documents, so most of its files have to be there.
std::optional<Path> FindNewPlace(Database& database, const KnownFolder& folder, const Path& given) {
  std::error_code unknown;
  const auto is_near = [&](const Path& place) {
    return (IsAtOrBelow(given, place) || IsAtOrBelow(place, given)) && exists(place, unknown);
  };
  if (is_near(folder.place)) return std::nullopt;
  const auto has_most_files = [&](const Path& place) {
    const std::vector<std::string> ids = IdsOfFolder(database, folder);
    return 2 * std::ranges::count_if(ids,
                                     [&](const std::string& id) {
                                       return exists(place / id.substr(folder.prefix.size()),
                                                     unknown);
                                     }) >
           std::ssize(ids);
  };
  const bool is_gone = !exists(folder.place, unknown);
  if (is_near(folder.beside_store) &&
      ((is_gone && folder.beside_store == given) || has_most_files(folder.beside_store)))
    return folder.beside_store;
  return is_gone && !has_most_files(folder.beside_store) && has_most_files(given)
             ? std::optional(given)
             : std::nullopt;
}

// The innermost one, or null.
const KnownFolder* FolderThatHas(const std::vector<KnownFolder>& folders, const Path& file) {
  const KnownFolder* best = nullptr;
  for (const KnownFolder& folder : folders) {
    if (IsAtOrBelow(file, folder.place) &&
        (best == nullptr || IsAtOrBelow(folder.place, best->place)))
      best = &folder;
  }
  return best;
}

// Makes the store know a folder that has the path. Only the first has no prefix, so no two files
// can get the same id.
void PlaceFolder(const Path& place, StoreWriter& writer) {
  Database& database = writer.store().database();
  const auto from_store = [&](const Path& path) {
    return path.lexically_relative(database.path().parent_path()).string();
  };
  std::vector<KnownFolder> folders = ReadKnownFolders(database);
  for (KnownFolder& folder : folders) {
    const std::optional<Path> moved = FindNewPlace(database, folder, place);
    if (!moved || std::ranges::count(folders, *moved, &KnownFolder::place) > 0) continue;
    writer.Note(fmt::format("{} is taken for the folder that was {}", moved->string(),
                            folder.place.string()));
    folder.place = *moved;
    database.Run("UPDATE folders SET path = ?, path_from_store = ? WHERE number = ?",
                 moved->string(), from_store(*moved), folder.number);
  }
  if (FolderThatHas(folders, place) != nullptr) return;
  std::string prefix = folders.empty() ? "" : place.filename().string() + ':';
  for (int copy = 2; std::ranges::count(folders, prefix, &KnownFolder::prefix) > 0; ++copy)
    prefix = fmt::format("{}-{}:", place.filename().string(), copy);
  database.Run("INSERT INTO folders VALUES(NULL, ?, ?, ?)", place.string(), from_store(place),
               prefix);
}

std::string IdOfFile(const KnownFolder& folder, const Path& file) {
  return folder.prefix + file.lexically_relative(folder.place).string();
}

class FolderReader {
 public:
  FolderReader(const Path& given, std::string encoding, StoreWriter& writer)
      : given_(given),
        root_(RealPath(given)),
        encoding_(std::move(encoding)),
        writer_(writer),
        database_(writer.store().database()) {}

  void Read() {
    std::error_code absent;
    const bool is_folder = is_directory(root_, absent);
    Require(is_folder || exists(root_, absent), "{}: cannot open: there is no such file",
            given_.string());
    writer_.store().Write([&] { PlaceFolder(is_folder ? root_ : root_.parent_path(), writer_); });
    folders_ = ReadKnownFolders(database_);
    is_folder ? List(root_) : files_.push_back(root_);
    writer_.ExpectMore(std::ssize(files_));
    for (const Path& file : files_) ReadFile(file);
    RemoveGoneFiles();
  }

 private:
  void PassOver(const Path& file, std::string_view reason) {
    writer_.PassOver(file == root_ ? given_ : given_ / file.lexically_relative(root_),
                     std::string(reason));
  }

  void List(const Path& folder) {
    std::error_code fault;
    std::set<Path> entries;
    for (std::filesystem::directory_iterator entry(folder, fault), end; entry != end;
         entry.increment(fault))
      entries.insert(entry->path());
    if (fault) {
      Require(folder != root_, "{}: cannot open: {}", given_.string(), fault.message());
      unread_.push_back(folder);
      return PassOver(folder, "cannot open: " + fault.message());
    }
    for (const Path& entry : entries) {
      const auto is_of_store = [&](const char* ending) {
        return entry == database_.path().string() + ending;
      };
      if (std::ranges::any_of(std::array{"", "-wal", "-shm", "-journal"}, is_of_store)) continue;
      const bool is_link = is_symlink(entry, fault);
      if (entry.filename().string().starts_with('.')) {
        PassOver(entry, "it is hidden");
      } else if (entry.filename() == "node_modules") {
        PassOver(entry, "it holds other projects");
      } else if (is_link && !exists(entry, fault)) {
        PassOver(entry, "it is a broken link");
      } else if (is_link && (is_directory(entry, fault) || !IsAtOrBelow(RealPath(entry), root_))) {
        // Following it could put a private file into a store that is served.
        PassOver(entry, "it is a link to a folder, or to a file outside this one");
      } else if (is_directory(entry, fault)) {
        List(entry);
      } else if (is_regular_file(entry, fault) && FormatOfDocument(entry)) {
        files_.push_back(entry);
      } else {
        PassOver(entry, "it is not text, Markdown or HTML");
      }
    }
  }

  void ReadFile(const Path& file) {
    const KnownFolder& folder = *FolderThatHas(folders_, file);
    const Path inner = file.lexically_relative(folder.place);
    const std::string id = IdOfFile(folder, file);
    if (!IsValidUtf8(id)) return PassOver(file, "its name is not UTF-8");
    const std::optional<DocumentFormat> format = FormatOfDocument(file);
    if (!format) return PassOver(file, "it is not text, Markdown or HTML");
    DocumentText text;
    try {
      text = ReadDocumentFile(file, *format, encoding_);
    } catch (const Error& error) {
      std::string_view reason = error.what();
      if (reason.starts_with(file.string())) reason.remove_prefix(file.string().size() + 1);
      unread_.push_back(file);
      return PassOver(file, (reason.starts_with(' ') || reason == error.what() ? "" : "line ") +
                                std::string(Trim(reason)));
    }
    if (Trim(text.text).empty()) return PassOver(file, "it has no text");
    OrderedJson fields = {{"folder", inner.parent_path().string()},
                          {"type", FileEnding(file).substr(1)}};
    for (Path above = inner.parent_path(); !above.empty(); above = above.parent_path())
      fields["under"].push_back(above.string());
    if (!text.title.empty() || !text.headings.empty())
      fields["title"] = text.title.empty() ? text.headings[0].title : text.title;
    writer_.PutFile(id, text, DumpJson(fields), folder.number);
  }

  // What could not be read this time stays as it was.
  void RemoveGoneFiles() {
    const std::set<Path> unread(unread_.begin(), unread_.end());
    const auto stays = [&](Path file) {
      if (!IsAtOrBelow(file, root_)) return true;
      for (; file != root_ && !unread.contains(file); file = file.parent_path()) {
      }
      return unread.contains(file);
    };
    for (const KnownFolder& folder : folders_) {
      for (const std::string& id : IdsOfFolder(database_, folder)) {
        if (!writer_.HasPut(id) && !stays(folder.place / id.substr(folder.prefix.size())))
          writer_.Remove(id);
      }
    }
  }

  Path given_;
  Path root_;
  std::string encoding_;
  StoreWriter& writer_;
  Database& database_;
  std::vector<KnownFolder> folders_;
  std::vector<Path> files_;
  std::vector<Path> unread_;
};

}  // namespace

bool HoldsWholeDocuments(const Path& path, DocumentStore& store) {
  std::error_code absent;
  if (is_directory(path, absent)) return true;
  const std::optional<DocumentFormat> format = FormatOfDocument(path);
  if (format != DocumentFormat::kText || FileEnding(path) != ".txt") return format.has_value();
  // Unless the store has it from its folder, a .txt file has a row on each line.
  const Path real = RealPath(path);
  const std::vector<KnownFolder> folders = ReadKnownFolders(store.database());
  const KnownFolder* folder = FolderThatHas(folders, real);
  return folder != nullptr && store.NumberOf(IdOfFile(*folder, real));
}

void PutFolder(const Path& path, const std::string& encoding, StoreWriter& writer) {
  FolderReader(path, encoding, writer).Read();
}

}  // namespace paddle_lite
