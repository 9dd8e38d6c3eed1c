#pragma once

#include <google/protobuf/message.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include "paddle_lite/model/model_state.h"
#include "paddle_lite/types/config_options.h"
#include "paddle_lite/types/request.h"
#include "proto/requests/common.pb.h"

namespace paddle_lite {

// What a session keeps for its later requests, such as a predictor or an index. Requests choose the
// keys, so only the latest few objects of each type stay.
class KeptObjects {
 public:
  template <typename T>
  std::shared_ptr<T> FindOrMake(const std::string& key,
                                const std::function<std::shared_ptr<T>()>& make) {
    std::list<Entry>& entries = by_type_[typeid(T)];
    if (const auto found = std::ranges::find(entries, key, &Entry::key); found != entries.end()) {
      entries.splice(entries.begin(), entries, found);
    } else {
      entries.push_front({key, make()});
      if (entries.size() > kMostOfType) entries.pop_back();
    }
    return std::static_pointer_cast<T>(entries.front().object);
  }

 private:
  static constexpr size_t kMostOfType = 8;

  struct Entry {
    std::string key;
    std::shared_ptr<void> object;
  };

  std::map<std::type_index, std::list<Entry>> by_type_;  // The latest to be used comes first.
};

// What a command has besides its own options: the model, the config, and the program that runs it.
class RequestContext {
 public:
  // `session_model` serves a request that names none, and may be null. The host's `on_notice` and
  // `rows` are set.
  RequestContext(const google::protobuf::Message& request, const Host& host,
                 SharedModel session_model, KeptObjects& kept)
      : request_(request), host_(host), session_model_(std::move(session_model)), kept_(kept) {}

  const google::protobuf::Message& request() const { return request_; }
  const Host& host() const { return host_; }

  // Throws if a required option is missing, or if an output would replace an input.
  void CheckRequest(const std::string& command) const;

  bool names_model() const;
  bool has_model() const { return names_model() || session_model_ != nullptr; }
  // Loads the model that the request names, or else gives the session's.
  SharedModel GetModel() const;
  // Loads a second model, as it stands. Its notices and errors begin with its `role`.
  SharedModel LoadOtherModel(const std::string& name, const std::string& role) const;
  // An object that was made from the session's model, for an earlier request with the same key or
  // now. A request that names a model of its own always gets a new one.
  template <typename T>
  std::shared_ptr<T> Kept(const std::string& key,
                          const std::function<std::shared_ptr<T>()>& make) const {
    return names_model() ? make() : kept_.FindOrMake<T>(key, make);
  }
  std::shared_ptr<const ConfigFile> LoadConfig() const;
  ConfigOptions config_options() const;
  RunOptions run_options() const;

  // The file or folder of a model, which the host downloads if its name starts with `hf:`.
  std::filesystem::path Fetch(const std::string& model) const;
  void Log(const std::string& line) const;
  // Adds the answer for one row, which is one line of JSON.
  void WriteRow(std::string_view json) const;

 private:
  SharedModel LoadNamedModel(const std::string& name, const schema::ConfigSource& source,
                             const RunOptions& run) const;

  const google::protobuf::Message& request_;
  const Host& host_;
  SharedModel session_model_;
  KeptObjects& kept_;
};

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
