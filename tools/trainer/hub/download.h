#pragma once

#include <filesystem>
#include <string>

#include "tools/trainer/hub/client.h"

namespace paddle_lite::trainer::hub {

// Downloads `file` to `blob`, unless that exists. The bytes collect in BLOB.incomplete, which a
// later call resumes, and which is renamed only when its checksum is right. Processes that want the
// same blob take turns, through flock on `lock_file`.
void DownloadBlob(Client& client, const std::string& file, const FileMetadata& metadata,
                  const std::filesystem::path& blob, const std::filesystem::path& lock_file);

}  // namespace paddle_lite::trainer::hub
