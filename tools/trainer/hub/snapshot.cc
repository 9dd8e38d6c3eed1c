#include "tools/trainer/hub/snapshot.h"

#include <fstream>
#include <iostream>
#include <random>

#include "math/check.h"
#include "tools/trainer/hub/download.h"

namespace paddle_lite::trainer::hub {
namespace {

// The name is random because several machines, with the same process ids, may share the cache.
std::filesystem::path UnusedPathIn(const std::filesystem::path& folder) {
  std::random_device random;
  return folder / fmt::format(".{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

Snapshot::Snapshot(const ModelId& model, const Settings& settings)
    : revision_(model.revision),
      repository_(settings.cache / fmt::format("models--{}--{}", model.organization, model.name)),
      client_(model, settings),
      offline_by_choice_(settings.offline) {
  if (settings.offline) {
    offline_reason_ = "HF_HUB_OFFLINE is set";
  } else {
    try {
      std::optional<FileMetadata> config = client_.Head(revision_, "config.json");
      if (!config) config = client_.Head(revision_, "adapter_config.json");
      Require(config.has_value(),
              "the hub answered 404 (not found): there is no such model, or it has no revision "
              "\"{}\", or that revision has no config.json",
              revision_);
      commit_ = config->commit;
      return;
    } catch (const Error& error) {
      offline_reason_ = error.what();
    }
  }
  commit_ = CachedCommit();
  Require(!commit_.empty() && (IsCached("config.json") || IsCached("adapter_config.json")),
          "{}; the model is not in the cache at {}", offline_reason_, settings.cache.string());
}

bool Snapshot::Has(const std::string& file) { return IsCached(file) || LookUp(file); }

bool Snapshot::FetchIfPresent(const std::string& file) {
  if (IsCached(file)) return true;
  const std::optional<FileMetadata> metadata = LookUp(file);
  if (!metadata) return false;
  const std::filesystem::path blob = repository_ / "blobs" / metadata->checksum;
  const std::filesystem::path locks = repository_.parent_path() / ".locks" / repository_.filename();
  DownloadBlob(client_, file, *metadata, blob, locks / (metadata->checksum + ".lock"));

  // The rename replaces a link whose blob was deleted, or one that another process has just made.
  const std::filesystem::path link = folder() / file;
  const std::filesystem::path new_link = UnusedPathIn(repository_);
  std::filesystem::create_directories(link.parent_path());
  std::filesystem::create_symlink(blob.lexically_relative(link.parent_path()), new_link);
  std::filesystem::rename(new_link, link);
  return true;
}

void Snapshot::Fetch(const std::string& file) {
  if (!FetchIfPresent(file)) FailAsMissing(file);
}

void Snapshot::FailAsMissing(const std::string& file) const {
  Require(offline_reason_.empty(), "{}; {} is not in the cache at {}", offline_reason_, file,
          folder().string());
  Fail("the hub answered 404 (not found): the model has no {}", file);
}

void Snapshot::Finish() const {
  if (!offline_reason_.empty()) {
    if (!offline_by_choice_)
      std::cerr << fmt::format("Using the cached model, because {}\n", offline_reason_);
    // A cache that transformers filled lacks this file, and without it the pooling may differ.
    if (IsCached("config.json") && !IsCached("modules.json") &&
        !std::filesystem::exists(AbsenceMarker("modules.json"))) {
      std::cerr << "The cache does not record whether the model has a modules.json. If it is a "
                   "sentence-transformers model, run this once online to fetch its pooling.\n";
    }
    return;
  }
  if (CachedCommit() == commit_) return;
  const std::filesystem::path ref = repository_ / "refs" / revision_;
  const std::filesystem::path new_ref = UnusedPathIn(repository_);
  std::filesystem::create_directories(ref.parent_path());
  Require(static_cast<bool>(std::ofstream(new_ref) << commit_ << std::flush), "cannot write {}",
          new_ref.string());
  std::filesystem::rename(new_ref, ref);
}

bool Snapshot::IsCached(const std::string& file) const {
  // Every use of a file's name starts here.
  Require(IsSafeRelativePath(file), "the model names the file {}, which is not a path inside it",
          QuoteUntrusted(file));
  return std::filesystem::is_regular_file(folder() / file);
}

std::optional<FileMetadata> Snapshot::LookUp(const std::string& file) {
  const std::filesystem::path marker = AbsenceMarker(file);
  if (!offline_reason_.empty() || std::filesystem::exists(marker)) return std::nullopt;
  std::optional<FileMetadata> metadata = client_.Head(commit_, file);
  if (!metadata) {
    std::error_code ignored;  // The marker only saves a request, and the cache may be read-only.
    std::filesystem::create_directories(marker.parent_path(), ignored);
    std::ofstream(marker).close();
    return std::nullopt;
  }
  metadata->commit = commit_;
  return metadata;
}

std::filesystem::path Snapshot::AbsenceMarker(const std::string& file) const {
  return repository_ / ".no_exist" / commit_ / file;
}

std::string Snapshot::CachedCommit() const {
  if (IsHexDigest(revision_, kSha1Digits)) return revision_;
  std::string commit;
  std::ifstream(repository_ / "refs" / revision_) >> commit;
  return IsHexDigest(commit, kSha1Digits) ? commit : "";
}

}  // namespace paddle_lite::trainer::hub
