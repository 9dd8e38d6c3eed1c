#pragma once

#include <filesystem>
#include <string>

// The entry point of the downloader's module: FetchModel for a name that starts with `hf:`.
extern "C" void PaddleTrainerFetchModel(const std::string& model, std::filesystem::path& folder);
