#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/trainer/hub.h"
#include "tools/trainer/hub/client.h"
#include "tools/trainer/hub/names.h"
#include "tools/trainer/hub/settings.h"

namespace paddle_lite::trainer::hub {

// One commit of a model in huggingface_hub's cache, whose layout is:
//   models--ORG--NAME/blobs/CHECKSUM         a file's content
//   models--ORG--NAME/snapshots/COMMIT/FILE  a relative symbolic link to its blob
//   models--ORG--NAME/.no_exist/COMMIT/FILE  an empty file: the commit has no such file
//   models--ORG--NAME/refs/REVISION          the commit that a branch or tag last named
//   .locks/models--ORG--NAME/CHECKSUM.lock
class Snapshot {
 public:
  // Call UseHub or UseCache before anything else.
  Snapshot(const ModelId& model, const Settings& settings, CacheCheck check);

  // Takes the commit that the hub names for the revision. It is less patient with the hub if the
  // cache has a whole model to fall back on.
  void UseHub(bool is_cached);
  // Takes the commit that the cache has for the revision, and makes no more requests. `reason`
  // begins each error about a file that is not there. It throws that alone if the hub has shown
  // the cached commit to be incomplete.
  void UseCache(const std::string& reason);

  std::filesystem::path folder() const { return FolderOf(commit_); }

  // Whether the commit has the file. It downloads nothing.
  bool Has(const std::string& file);
  // Puts the file in folder(), or returns false if the commit does not have it. It replaces a
  // cached file that is damaged.
  bool FetchIfPresent(const std::string& file);
  void Fetch(const std::string& file);
  [[noreturn]] void FailAsMissing(const std::string& file) const;

  // A cache that transformers filled lacks modules.json, and without it the pooling may differ.
  bool MayLackModules() const;

  // Call it when every file is fetched. It records the commit and its absent files for later runs.
  void Finish();

 private:
  std::filesystem::path FolderOf(const std::string& commit) const {
    return repository_ / "snapshots" / commit;
  }
  bool IsCached(const std::string& file) const;
  bool IsIntact(const std::string& file) const;
  // Asks the hub, unless we are offline or the cache knows that the file does not exist.
  std::optional<FileMetadata> LookUp(const std::string& file);
  std::filesystem::path AbsenceMarker(const std::string& file) const;
  // Empty if the cache has no config for the revision.
  std::string CachedCommit() const;

  std::string revision_;
  std::filesystem::path repository_;
  CacheCheck check_;
  std::string commit_;
  Client client_;
  std::string offline_reason_;  // Empty while we use the hub.
  bool offline_by_choice_;
  bool may_lack_a_file_ = false;  // It is set during a download, and so stays set if that fails.
  // The files that got a 404, with and without the hub's own word that they do not exist.
  std::vector<std::string> absent_;
  std::vector<std::string> perhaps_absent_;
};

}  // namespace paddle_lite::trainer::hub
