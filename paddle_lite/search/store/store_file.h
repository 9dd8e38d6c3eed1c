// Opening and creating a store's file. docs/format.md describes its tables.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "paddle_lite/io/sqlite.h"
#include "paddle_lite/types/model_options.h"

namespace paddle_lite {

// How a store's vectors are made. It never changes.
struct StoreSettings {
  std::string model;  // Its fingerprint.
  std::string query_layer;
  std::string candidate_layer;
  SearchPrompts prompts;
  int64_t width = 0;
};

// Whether the file is a database or, if there is none yet, whether it is named like one.
bool IsStorePath(const std::filesystem::path& path);

// Checks that the database is a store. If it is empty and there are `new_settings`, it becomes one.
StoreSettings OpenStoreTables(Database& database, const StoreSettings* new_settings);

// Throws unless the store's tables agree with each other in this way.
void RequireSoundStore(bool holds, const Database& database);

// A chunk's key has its document's number and then its place in it, so a document's chunks are a
// range of keys.
inline constexpr int kChunkBits = 20;
inline int64_t FirstChunkOf(int64_t document) { return document << kChunkBits; }
inline int64_t DocumentOfChunk(int64_t chunk) { return chunk >> kChunkBits; }

struct ScoredChunk {
  // The better one comes first.
  bool operator<(const ScoredChunk& other) const {
    return score > other.score || (score == other.score && chunk < other.chunk);
  }

  float score = 0;
  int64_t chunk = 0;
};

}  // namespace paddle_lite
