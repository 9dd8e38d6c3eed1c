#include "tools/trainer/hub/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <iostream>
#include <random>
#include <utility>

#include "base/check.h"
#include "tools/trainer/hub/download.h"

namespace paddle_lite::trainer::hub {
namespace {

// The name is random because several machines, with the same process ids, may share the cache.
std::filesystem::path UnusedPathIn(const std::filesystem::path& folder) {
  std::random_device random;
  return folder / fmt::format(".{:08x}{:08x}.tmp", random(), random());
}

std::string CacheFolderName(std::string repository) {
  if (const size_t slash = repository.find('/'); slash != std::string::npos)
    repository.replace(slash, 1, "--");
  return "models--" + repository;
}

// The rename replaces a link whose blob was deleted, or one that another process has just made.
void LinkToBlob(const std::filesystem::path& link, const std::filesystem::path& blob) {
  const std::filesystem::path new_link = UnusedPathIn(blob.parent_path().parent_path());
  std::filesystem::create_directories(link.parent_path());
  std::filesystem::create_symlink(blob.lexically_relative(link.parent_path()), new_link);
  std::filesystem::rename(new_link, link);
}

// A link is made just after its blob was checked, so a blob that is older has not changed since.
bool MayHaveChangedSinceLinked(const std::filesystem::path& link) {
  struct stat own{};
  struct stat blob{};
  if (lstat(link.c_str(), &own) != 0 || stat(link.c_str(), &blob) != 0) return true;
  return std::pair(blob.st_mtim.tv_sec, blob.st_mtim.tv_nsec) >=
         std::pair(own.st_mtim.tv_sec, own.st_mtim.tv_nsec);
}

}  // namespace

Snapshot::Snapshot(const ModelId& model, const Settings& settings, CacheCheck check)
    : revision_(model.revision),
      repository_(settings.cache / CacheFolderName(model.repository)),
      check_(check),
      client_(model, settings),
      offline_by_choice_(settings.offline) {}

void Snapshot::UseHub(bool is_cached) {
  // The hub counts requests over five minutes. With a cached model, waiting so long gains little.
  constexpr double kPatienceSeconds = 600;
  constexpr double kPatienceSecondsIfCached = 10;
  client_.set_patience_seconds(is_cached ? 0 : kPatienceSeconds);
  std::optional<FileMetadata> config = client_.Head(revision_, "config.json");
  if (!config) config = client_.Head(revision_, "adapter_config.json");
  Require(config.has_value(),
          "the hub answered 404 (not found): there is no such model, or it has no revision "
          "\"{}\", or that revision has no config.json",
          revision_);
  commit_ = config->commit;
  if (is_cached) client_.set_patience_seconds(kPatienceSecondsIfCached);
}

void Snapshot::UseCache(const std::string& reason) {
  const std::string cached = CachedCommit();
  Require(!cached.empty() || !commit_.empty(), "{}; the model is not in the cache at {}", reason,
          repository_.parent_path().string());
  Require(!cached.empty() && !(may_lack_a_file_ && cached == commit_), "{}", reason);
  commit_ = cached;
  offline_reason_ = reason;
}

bool Snapshot::Has(const std::string& file) { return IsCached(file) || LookUp(file); }

bool Snapshot::FetchIfPresent(const std::string& file) {
  const bool is_cached = IsCached(file);
  if (is_cached && IsIntact(file)) return true;
  const std::optional<FileMetadata> metadata = LookUp(file);
  if (!metadata && !is_cached) return false;
  Require(metadata.has_value(), "{}; {} is damaged in the cache at {}",
          offline_reason_.empty() ? "the hub answered 404 (not found)" : offline_reason_, file,
          folder().string());
  const std::filesystem::path blob = repository_ / "blobs" / metadata->checksum;
  const std::filesystem::path locks = repository_.parent_path() / ".locks" / repository_.filename();
  may_lack_a_file_ = true;
  DownloadBlob(client_, file, *metadata, blob, locks / (metadata->checksum + ".lock"));
  LinkToBlob(folder() / file, blob);
  may_lack_a_file_ = false;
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

bool Snapshot::MayLackModules() const {
  return IsCached("config.json") && !IsCached("modules.json") &&
         !std::filesystem::exists(AbsenceMarker("modules.json"));
}

void Snapshot::Finish() {
  if (!offline_reason_.empty()) {
    if (!offline_by_choice_)
      std::cerr << fmt::format("Using the cached model, because {}\n", offline_reason_);
    if (MayLackModules()) {
      std::cerr << "The cache does not record whether the model has a modules.json. If it is a "
                   "sentence-transformers model, run this once online to fetch its pooling.\n";
    }
    return;
  }
  // Some mirrors never confirm a 404. If this one does, a bare 404 is a fault on the way to it, and
  // the model could give wrong answers without that file.
  may_lack_a_file_ = !absent_.empty() && !perhaps_absent_.empty();
  if (may_lack_a_file_) {
    Fail("the 404 for {} came from a proxy and not from the hub; run the command again",
         perhaps_absent_[0]);
  }
  for (const std::string& file : absent_) {
    std::error_code ignored;  // A marker only saves a request, and the cache may be read-only.
    std::filesystem::create_directories(AbsenceMarker(file).parent_path(), ignored);
    std::ofstream(AbsenceMarker(file)).close();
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

bool Snapshot::IsIntact(const std::string& file) const {
  constexpr uintmax_t kAlwaysCheckedBytes = 1 << 20;
  const std::filesystem::path link = folder() / file;
  std::error_code is_no_link;
  const std::string checksum = std::filesystem::read_symlink(link, is_no_link).filename();
  // A cache that was copied without its links does not say what its files should hold.
  if (!IsHexDigest(checksum, kSha1Digits) && !IsHexDigest(checksum, kSha256Digits))
    return check_ == CacheCheck::kQuick || !offline_reason_.empty();
  const bool may_have_changed = MayHaveChangedSinceLinked(link);
  if (check_ == CacheCheck::kQuick && !may_have_changed &&
      std::filesystem::file_size(link) > kAlwaysCheckedBytes)
    return true;
  if (!HasChecksum(link, checksum)) return false;
  // This saves the next check. It fails in a read-only cache, which does no harm.
  if (may_have_changed) utimensat(AT_FDCWD, link.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
  return true;
}

std::optional<FileMetadata> Snapshot::LookUp(const std::string& file) {
  const std::filesystem::path marker = AbsenceMarker(file);
  if (!offline_reason_.empty() || (check_ == CacheCheck::kQuick && std::filesystem::exists(marker)))
    return std::nullopt;
  std::optional<FileMetadata> metadata = client_.Head(commit_, file);
  if (!metadata) {
    (client_.HubConfirmedAbsence() ? absent_ : perhaps_absent_).push_back(file);
    return std::nullopt;
  }
  std::error_code ignored;  // The cache may be read-only.
  std::filesystem::remove(marker, ignored);
  metadata->commit = commit_;
  return metadata;
}

std::filesystem::path Snapshot::AbsenceMarker(const std::string& file) const {
  return repository_ / ".no_exist" / commit_ / file;
}

std::string Snapshot::CachedCommit() const {
  std::string commit;
  if (IsHexDigest(revision_, kSha1Digits)) {
    commit = revision_;
  } else {
    std::ifstream(repository_ / "refs" / revision_) >> commit;
  }
  const auto has = [&](const char* file) { return is_regular_file(FolderOf(commit) / file); };
  const bool has_config =
      IsHexDigest(commit, kSha1Digits) && (has("config.json") || has("adapter_config.json"));
  return has_config ? commit : "";
}

}  // namespace paddle_lite::trainer::hub
