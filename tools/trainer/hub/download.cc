#include "tools/trainer/hub/download.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iostream>
#include <memory>
#include <vector>

#include "base/check.h"
#include "base/file_lock.h"
#include "tools/trainer/hub/progress_bar.h"

namespace paddle_lite::trainer::hub {
namespace {

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void RequireWritten(bool succeeded, const std::filesystem::path& path) {
  if (!succeeded) Fail("cannot write {}: {}", path.string(), std::strerror(errno));
}

OpenFile OpenToAppend(const std::filesystem::path& path) {
  std::filesystem::create_directories(path.parent_path());
  OpenFile file(std::fopen(path.c_str(), "ae"), std::fclose);
  RequireWritten(file != nullptr, path);
  std::setvbuf(file.get(), nullptr, _IONBF, 0);  // So that the file's size is what has arrived.
  return file;
}

// Git's SHA-1 covers the header "blob SIZE\0" and then the content.
std::string ChecksumOf(const std::filesystem::path& path, bool git_sha1) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  Require(EVP_DigestInit(hash.get(), git_sha1 ? EVP_sha1() : EVP_sha256()) == 1,
          "OpenSSL cannot compute {}", git_sha1 ? "SHA-1" : "SHA-256");
  if (git_sha1) {
    const std::string header = fmt::format("blob {}", std::filesystem::file_size(path));
    EVP_DigestUpdate(hash.get(), header.c_str(), header.size() + 1);
  }
  std::vector<char> buffer(1 << 20);
  for (std::ifstream input(path, std::ios::binary); input;) {
    input.read(buffer.data(), std::ssize(buffer));
    EVP_DigestUpdate(hash.get(), buffer.data(), input.gcount());
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  EVP_DigestFinal(hash.get(), digest.data(), &length);
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + length, ""));
}

// Appends the rest of the file to `partial`. An attempt that brings the download further does not
// count as a failure.
void DownloadRemainder(Client& client, const std::string& file, const FileMetadata& metadata,
                       const std::filesystem::path& partial) {
  const OpenFile output = OpenToAppend(partial);
  auto size = static_cast<int64_t>(std::filesystem::file_size(partial));
  ProgressBar progress(file, metadata.bytes);
  const auto append = [&](int64_t position, std::string_view bytes) {
    if (position != size) std::filesystem::resize_file(partial, position);
    size = position + std::ssize(bytes);
    Require(size <= metadata.bytes.value_or(size),
            "{}: the hub sends more than the {} bytes that it announced", file,
            metadata.bytes.value_or(0));
    RequireWritten(std::fwrite(bytes.data(), 1, bytes.size(), output.get()) == bytes.size(),
                   partial);
    progress.Update(size);
  };
  int64_t furthest = size;
  for (Backoff backoff(client.patience_seconds()); !metadata.bytes || size < *metadata.bytes;) {
    try {
      client.Get(metadata.commit, file, size, append);
      break;
    } catch (const TransientError& error) {
      if (size > furthest) {
        furthest = size;
        backoff = Backoff(client.patience_seconds());
      } else if (!backoff.Wait(error)) {
        Fail("{}: {}; run the command again to resume", file, error.what());
      }
    }
  }
  RequireWritten(fsync(fileno(output.get())) == 0, partial);
}

}  // namespace

bool HasChecksum(const std::filesystem::path& path, const std::string& checksum) {
  return std::filesystem::is_regular_file(path) &&
         ChecksumOf(path, checksum.size() == kSha1Digits) == checksum;
}

void DownloadBlob(Client& client, const std::string& file, const FileMetadata& metadata,
                  const std::filesystem::path& blob, const std::filesystem::path& lock_file) {
  // Where there are no locks, the checksum still keeps a damaged file out of the cache.
  create_directories(lock_file.parent_path());
  const FileLock lock = FileLock::OnLockFile(lock_file, [&] {
    std::cerr << fmt::format("Waiting for another process that is downloading {}\n", file);
  });
  RequireWritten(lock.is_open(), lock_file);
  if (HasChecksum(blob, metadata.checksum)) return;
  if (std::filesystem::exists(blob))
    std::cerr << fmt::format("The cached {} is damaged, and is downloaded again\n", file);

  const std::filesystem::path partial = blob.string() + ".incomplete";
  // If a resumed file is wrong, the older part may be to blame, so it gets one fresh start.
  for (bool resumed = std::filesystem::exists(partial);; resumed = false) {
    DownloadRemainder(client, file, metadata, partial);
    const std::string checksum = ChecksumOf(partial, metadata.checksum.size() == kSha1Digits);
    if (checksum == metadata.checksum) break;
    std::filesystem::remove(partial);
    Require(resumed, "{}: the download is damaged, and was deleted: expected checksum {}, got {}",
            file, metadata.checksum, checksum);
  }
  std::filesystem::rename(partial, blob);
}

}  // namespace paddle_lite::trainer::hub
