// Documents from rows, and from the candidates of an index.

#include <algorithm>

#include "base/json.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/search/store/document_sources.h"

namespace paddle_lite {
namespace {

// `has_id` says whether the row has a column for it, even an empty one.
Document DocumentOfRow(const RowReader& row, std::string text, bool& has_id) {
  Document document{.text = std::move(text), .fields = ""};
  auto members = row.Members();
  const auto find = [&](std::string_view name) {
    const auto exact =
        std::ranges::find(members, name, &std::pair<std::string, std::string>::first);
    if (exact != members.end()) return exact;
    return std::ranges::find_if(members,
                                [&](const auto& each) { return LooseForm(each.first) == name; });
  };
  if (const auto own = find("text"); own != members.end()) members.erase(own);
  auto id = find("id");
  if (id == members.end()) id = find("_id");
  has_id = id != members.end();
  if (has_id) {
    document.id = IdOfJson(id->second);
    members.erase(id);
  }
  // The answer of `get` can be added again as it is.
  if (members.size() == 1 && members[0].first == "fields" && members[0].second.starts_with('{')) {
    document.fields = members[0].second;
    return document;
  }
  for (const auto& [name, value] : members) {
    if (!name.empty()) document.fields += fmt::format(",{}:{}", JsonString(name), value);
  }
  document.fields = '{' + document.fields.erase(0, 1) + '}';
  return document;
}

// Without a writer, it only checks the rows. Returns their number.
int64_t ReadDocumentRows(const DataFiles& files, size_t file, StoreWriter* writer) {
  const std::vector<ColumnRef> columns = {{.name = "text", .keeps_spaces = true}};
  const auto rows = files.Open(file, columns, writer != nullptr ? files.notice : Notice());
  int64_t count = 0;
  for (std::vector<std::string> fields; rows->Next(fields); ++count) {
    bool has_id = false;
    Document document;
    try {
      document = DocumentOfRow(*rows, std::move(fields[0]), has_id);
      if (!has_id && Trim(document.text).empty()) {
        if (writer != nullptr) writer->PassOver(rows->place(), "it has no text");
        continue;
      }
      Require(!has_id || !document.id.empty(), "expected an id, got an empty one");
      StoreWriter::Check(document);
    } catch (const Error& error) {
      rows->FailAtRow(error.what());
    }
    if (writer != nullptr) writer->Put(std::move(document));
  }
  return count;
}

}  // namespace

std::string IdOfJson(std::string_view value) {
  if (value.starts_with('"')) return std::string(Trim(ParseJson(value).get<std::string>()));
  if (value == "null") return "";
  Require(ParseJson(value).is_number(), "expected a text or a number as an id, got {:.60}", value);
  return std::string(value.ends_with(".0") ? value.substr(0, value.size() - 2) : value);
}

void PutDocuments(const DataFiles& files, StoreWriter& writer) {
  std::vector<bool> is_whole;
  // A fault in a late row shows before anything is changed.
  for (size_t file = 0; file < files.count(); ++file) {
    is_whole.push_back(!files.memory && HoldsWholeDocuments(files.paths[file], writer.store()));
    if (writer.is_long() && !is_whole[file] && (files.memory || !IsPipe(files.paths[file])))
      writer.ExpectMore(ReadDocumentRows(files, file, nullptr));
  }
  for (size_t file = 0; file < files.count(); ++file) {
    if (is_whole[file]) {
      PutFolder(files.paths[file], files.options.config.encoding(), writer);
      continue;
    }
    if (!files.memory && FileEnding(files.paths[file]) == ".txt")
      writer.Note(files.paths[file].string() +
                  ": it is read as rows; to have it as one document, give its folder");
    ReadDocumentRows(files, file, &writer);
  }
}

void PutIndex(const IndexState& index, StoreWriter& writer) {
  const NamedVectors all = index.Candidates();
  Require(
      !all.texts.empty(),
      "a store needs the candidates' texts, but the index has none; index the texts themselves");
  const bool has_names = !all.names.empty() && all.names != all.texts;
  writer.ExpectMore(all.size());
  for (int64_t row = 0; row < all.size(); ++row) {
    const bool is_named = has_names && !all.names[row].empty();
    writer.Put({is_named ? all.names[row] : std::to_string(row), all.texts[row]},
               std::span(all.values).subspan(row * all.width, all.width));
  }
}

}  // namespace paddle_lite
