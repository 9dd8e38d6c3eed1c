// Indexing the fields of a store's documents, and filtering by them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "paddle_lite/io/sqlite.h"

namespace paddle_lite {

// `fields` is a JSON object. The first throws unless the second can take it.
void CheckFields(std::string_view fields);
void AddFields(Database& database, int64_t document, std::string_view fields);
void RemoveFields(Database& database, int64_t document);

struct FilteredDocuments {
  std::vector<bool> has;  // For each document's number.
  int64_t count = 0;
  std::vector<std::string> notices = {};
};

// The documents that meet all the conditions of `where`, a JSON object. docs/documents.md has its
// rules.
FilteredDocuments FilterDocuments(Database& database, std::string_view where);

}  // namespace paddle_lite
