#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/tasks/request_context.h"

namespace paddle_lite {

// A text that changes whenever one of the files does, or anything in one of the folders. It is
// nothing if a change could go unnoticed, as in a pipe.
std::optional<std::string> VersionOfFiles(const std::vector<std::filesystem::path>& paths);

// Like RequestContext::Kept, for an object that is made from files. Unless the host pins files, it
// is made anew whenever `version` gives nothing or another text than before.
template <typename T>
std::shared_ptr<T> KeptFromFiles(const RequestContext& context, const std::string& key,
                                 const std::function<std::optional<std::string>()>& version,
                                 const std::function<std::shared_ptr<T>()>& make) {
  struct Entry {
    std::optional<std::string> version;
    std::shared_ptr<T> object;
  };
  if (context.names_model() || context.host().pins_files) return context.Kept<T>(key, make);
  const auto entry = context.Kept<Entry>(key, [] { return std::make_shared<Entry>(); });
  // The version is taken first, so that a change during the reading counts as a change.
  std::optional<std::string> current = version();
  if (!current || current != entry->version) {
    *entry = {};
    entry->object = make();
    entry->version = std::move(current);
  }
  return entry->object;
}

}  // namespace paddle_lite
