// A published model's files, and what a model keeps of those that it came from.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/tensor.h"
#include "proto/pretrained_config.pb.h"

namespace paddle_lite {

// A folder in Hugging Face's layout.
class ModelFolder {
 public:
  explicit ModelFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::string PathOf(const std::string& name) const { return (path_ / name).string(); }
  bool Has(const std::string& name) const;

  std::string ReadText(const std::string& name) const;

  // Returns body(the file's JSON). Any error, such as a value of the wrong type, names the file.
  template <typename Body>
  auto WithJson(const std::string& name, const Body& body) const {
    const std::string text = ReadText(name);
    try {
      return body(ParseJson(text));
    } catch (const Json::exception& error) {
      Fail("{}: {}", PathOf(name), CauseOf(error));
    } catch (const Error& error) {
      Fail("{}: {}", PathOf(name), error.what());
    }
  }

  // The tensors of model.safetensors, or of all the shards that its index lists. They stay on disk.
  TensorMap ReadTensors() const;

  // The folder `name` inside this one. Throws if the name leads out of it.
  ModelFolder Subfolder(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

inline constexpr const char* kConfigFile = "config.json";
inline constexpr const char* kWeightsFile = "model.safetensors";
inline constexpr const char* kGenerationFile = "generation_config.json";
// An export sets this key of config.json if the tags are decoded as the likeliest valid sequence.
inline constexpr const char* kTagSchemeKey = "tag_scheme";
inline constexpr const char* kIob2Scheme = "IOB2";
// And this one if the second of two classes is the answer above another probability than a half.
inline constexpr const char* kThresholdKey = "decision_threshold";

inline bool IsTimmConfig(const Json& config) { return config.contains("pretrained_cfg"); }

// Puts the folder's file of that name, or its absence, in place of any that the source has.
void RecordSourceFile(const ModelFolder& folder, const std::string& name, PublishedSource& source);
// Copies the folder's files of settings.
void RecordSourceFiles(const ModelFolder& folder, bool is_language_model, PublishedSource& source);

// Null if the source has no such file.
const PublishedFile* FindSourceFile(const PublishedSource& source, std::string_view name);

// A name on the hub stays as it is. Of a path only the last part is left, as in "./base", which no
// library takes for a name on the hub.
std::string WithoutLocalFolders(const std::string& model);

// Removes the paths of the machine that the model was read on, or that its files were saved on.
void RemoveLocalPaths(PublishedSource& source);

// ORG/NAME for a snapshot in huggingface_hub's cache. Empty for any other path.
std::string HubNameOf(const std::filesystem::path& folder);

}  // namespace paddle_lite
