#pragma once

#include <filesystem>
#include <optional>
#include <string>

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
  // Finds the revision's commit: from the hub if it answers, and otherwise from the cache.
  Snapshot(const ModelId& model, const Settings& settings);

  std::filesystem::path folder() const { return repository_ / "snapshots" / commit_; }

  // Whether the commit has the file. It downloads nothing.
  bool Has(const std::string& file);
  // Puts the file in folder(), or returns false if the commit does not have it.
  bool FetchIfPresent(const std::string& file);
  void Fetch(const std::string& file);
  [[noreturn]] void FailAsMissing(const std::string& file) const;

  // Call it when every file is fetched. It records the commit for use offline.
  void Finish() const;

 private:
  bool IsCached(const std::string& file) const;
  // Asks the hub, unless we are offline or the cache knows that the file does not exist.
  std::optional<FileMetadata> LookUp(const std::string& file);
  std::filesystem::path AbsenceMarker(const std::string& file) const;
  // Empty if the cache does not know the revision.
  std::string CachedCommit() const;

  std::string revision_;
  std::filesystem::path repository_;
  std::string commit_;
  Client client_;
  std::string offline_reason_;  // Empty while we use the hub.
  bool offline_by_choice_;
};

}  // namespace paddle_lite::trainer::hub
