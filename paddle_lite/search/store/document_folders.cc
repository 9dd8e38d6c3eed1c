// Documents from the files of folders.

#include <algorithm>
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
  std::string prefix;
};

bool IsAtOrBelow(const Path& inner, const Path& outer) {
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

Path RealPath(const Path& given) {
  std::error_code ignored;  // Reading it reports any fault.
  return weakly_canonical(absolute(given, ignored), ignored);
}

// A project may have been moved or copied together with its store. `wanted` decides between a
// folder's old place and the one that it would then have.
std::vector<KnownFolder> ReadKnownFolders(Database& database, const Path& wanted) {
  std::vector<KnownFolder> folders;
  for (Cursor row = database.Query("SELECT number, path, path_from_store, prefix FROM folders");
       row.Next();) {
    const Path beside = RealPath(database.path().parent_path() / row.Text(2));
    const bool is_meant = IsAtOrBelow(wanted, beside) || IsAtOrBelow(beside, wanted);
    folders.push_back({row.Integer(0), is_meant ? beside : row.Text(1), std::string(row.Text(3))});
  }
  return folders;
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

// Only the first folder has no prefix, so no two files can get the same id.
void AddKnownFolder(Database& database, const Path& place) {
  const std::vector<KnownFolder> folders = ReadKnownFolders(database, place);
  if (FolderThatHas(folders, place) != nullptr) return;
  const auto has_moved_here = [&](const KnownFolder& folder) {
    std::error_code unknown;
    return folder.place.filename() == place.filename() && !exists(folder.place, unknown) &&
           !unknown;
  };
  const std::string from_store = place.lexically_relative(database.path().parent_path());
  if (const auto moved = std::ranges::find_if(folders, has_moved_here); moved != folders.end())
    return database.Run("UPDATE folders SET path = ?, path_from_store = ? WHERE number = ?",
                        place.string(), from_store, moved->number);
  std::string prefix = folders.empty() ? "" : place.filename().string() + ':';
  for (int copy = 2; std::ranges::count(folders, prefix, &KnownFolder::prefix) > 0; ++copy)
    prefix = fmt::format("{}-{}:", place.filename().string(), copy);
  database.Run("INSERT INTO folders VALUES(NULL, ?, ?, ?)", place.string(), from_store, prefix);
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
    folders_ = ReadKnownFolders(database_, root_);
    if (FolderThatHas(folders_, root_) == nullptr) {
      writer_.store().Write(
          [&] { AddKnownFolder(database_, is_folder ? root_ : root_.parent_path()); });
      folders_ = ReadKnownFolders(database_, root_);
    }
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
      if (entry.string().starts_with(database_.path().string())) continue;
      const bool is_link = is_symlink(entry, fault);
      if (entry.filename().string().starts_with('.')) {
        PassOver(entry, "it is hidden");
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
    const std::string id = folder.prefix + inner.string();
    if (!IsValidUtf8(id)) return PassOver(file, "its name is not UTF-8");
    DocumentText text;
    try {
      text = ReadDocumentFile(file, FormatOfDocument(file).value(), encoding_);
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
      Cursor row = database_.Query("SELECT id FROM documents WHERE folder = ? AND folder > 0",
                                   folder.number);
      while (row.Next()) {
        const std::string id(row.Text(0));
        if (id.starts_with(folder.prefix) && !writer_.HasPut(id) &&
            !stays(folder.place / id.substr(folder.prefix.size())))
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
  // Elsewhere, a .txt file has a row on each line.
  const auto real = RealPath(path);
  const std::vector<KnownFolder> folders = ReadKnownFolders(store.database(), real);
  return FolderThatHas(folders, real) != nullptr;
}

void PutFolder(const Path& path, const std::string& encoding, StoreWriter& writer) {
  FolderReader(path, encoding, writer).Read();
}

}  // namespace paddle_lite
