#pragma once

#include <filesystem>
#include <string>

namespace paddle_lite::trainer::hub {

// tools/trainer/hub.h describes the environment variables behind these.
struct Settings {
  std::string endpoint;  // Without a final slash.
  std::filesystem::path cache;
  bool offline = false;
  std::string token;
  std::string ca_file;
  int metadata_timeout_seconds = 0;
  int stall_timeout_seconds = 0;
};

Settings SettingsFromEnvironment();

}  // namespace paddle_lite::trainer::hub
