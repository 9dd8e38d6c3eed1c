#pragma once

#include <filesystem>
#include <string>

#include "tools/trainer/hub/client.h"

namespace paddle_lite::trainer::hub {

// Whether the file has that checksum: Git's SHA-1 or a SHA-256, as its length says.
bool HasChecksum(const std::filesystem::path& path, const std::string& checksum);

// Downloads `file` to `blob`, unless that has the right checksum already. The bytes collect in
// BLOB.incomplete, which a later call resumes, and which is renamed only when its checksum is
// right. Processes that want the same blob take turns, through flock on `lock_file`.
void DownloadBlob(Client& client, const std::string& file, const FileMetadata& metadata,
                  const std::filesystem::path& blob, const std::filesystem::path& lock_file);

}  // namespace paddle_lite::trainer::hub
