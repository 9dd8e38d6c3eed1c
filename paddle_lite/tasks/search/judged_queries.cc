#include "paddle_lite/tasks/search/judged_queries.h"

#include <algorithm>

#include "paddle_lite/io/text.h"
#include "paddle_lite/search/store/document_sources.h"

namespace paddle_lite {
namespace {

// `value` is JSON: an id, a list of ids, or an object with a grade for each. A table's cell may
// spell those, or have ids between commas.
void ReadRelevant(std::string_view value, DocumentStore& store,
                  std::map<std::string, double>& grades) {
  if (value.starts_with('[')) {
    for (const std::string_view item : ItemsAsWritten(value)) grades[IdOfJson(item)] = 1;
    return;
  }
  if (value.starts_with('{')) {
    for (const auto& [id, grade] : MembersAsWritten(value)) {
      const Json number = ParseJson(grade);
      Require(number.is_number(), "relevant: expected a number as the grade of \"{}\", got {:.60}",
              id, grade);
      if (number.get<double>() > 0) grades[id] = number;
    }
    return;
  }
  std::string cell = IdOfJson(value);
  if (store.NumberOf(cell)) {
    grades[cell] = 1;
    return;
  }
  if ((cell.starts_with('[') || cell.starts_with('{')) && IsJson(cell))
    return ReadRelevant(cell, store, grades);
  const bool is_python_list = cell.starts_with("['") && cell.ends_with("']");
  if (is_python_list) cell = cell.substr(1, cell.size() - 2);
  std::ranges::replace_if(cell, [](char c) { return c == ';' || c == '|' || c == '\n'; }, ',');
  for (const std::string& id : SplitList(cell))
    grades[is_python_list && id.size() > 1 ? id.substr(1, id.size() - 2) : id] = 1;
}

}  // namespace

std::vector<JudgedQuery> ReadJudgedQueries(const DataFiles& files, DocumentStore& store) {
  const std::vector<ColumnRef> columns = {{.name = "query", .takes_no_list = true},
                                          {.name = "relevant", .is_verbatim = true}};
  std::vector<JudgedQuery> queries;
  NotedValues left_out;
  NotedValues unknown;
  bool knows_any = false;
  for (size_t file = 0; file < files.count(); ++file) {
    const auto rows = files.Open(file, columns, files.notice);
    for (std::vector<std::string> fields; rows->Next(fields);) {
      JudgedQuery query{rows->place(), fields[0]};
      try {
        ReadRelevant(fields[1].starts_with(kJsonMark) ? fields[1].substr(1) : JsonString(fields[1]),
                     store, query.relevant);
      } catch (const Error& error) {
        rows->FailAtRow(error.what());
      }
      if (query.relevant.empty() || query.text.empty()) {
        left_out.Add(query.place);
        continue;
      }
      for (const auto& [id, grade] : query.relevant)
        store.NumberOf(id) ? void(knows_any = true) : unknown.Add(id);
      queries.push_back(std::move(query));
    }
  }
  Require(!queries.empty(), "{}: expected rows with a query and its relevant ids, got none",
          files.Name());
  Require(knows_any, "{}: the store has none of the relevant ids, such as \"{:.100}\"",
          files.Name(), unknown.first);
  if (left_out.count > 0)
    files.notice(fmt::format("rows without a query or relevant ids are left out: {}, such as {}",
                             left_out.count, left_out.first));
  if (unknown.count > 0)
    files.notice(
        fmt::format("{}: relevant ids that the store does not have: {}, such as \"{:.100}\"",
                    files.Name(), unknown.count, unknown.first));
  return queries;
}

}  // namespace paddle_lite
