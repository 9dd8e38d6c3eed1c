// Where a store's documents come from.
#pragma once

#include <filesystem>

#include "paddle_lite/batching/data_files.h"
#include "paddle_lite/search/index_state.h"
#include "paddle_lite/search/store/store_writer.h"

namespace paddle_lite {

// Each path is a folder, a Markdown or HTML file, or a file of rows.
void PutDocuments(const DataFiles& files, StoreWriter& writer);

// Whether the path is a folder, or a file that is one document.
bool HoldsWholeDocuments(const std::filesystem::path& path, DocumentStore& store);
// Puts the documents at or below the path, and removes those that were there and have gone.
void PutFolder(const std::filesystem::path& path, const std::string& encoding, StoreWriter& writer);

// A candidate's id is its name or, if that is only its text, its row.
void PutIndex(const IndexState& index, StoreWriter& writer);

// The id that a JSON value stands for. pandas writes whole numbers as 7.0 if some are missing.
std::string IdOfJson(std::string_view value);

}  // namespace paddle_lite
