#pragma once

#include <filesystem>
#include <string>

#include "tools/trainer/hub.h"

// The entry point of the downloader's module: FetchModel for a name that starts with `hf:`.
extern "C" void PaddleTrainerFetchModel(const std::string& model,
                                        paddle_lite::trainer::CacheCheck check,
                                        std::filesystem::path& folder);
