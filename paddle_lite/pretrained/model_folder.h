#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/check.h"
#include "base/json.h"
#include "paddle_lite/io/tensor.h"

namespace paddle_lite {

using TensorMap = std::map<std::string, Tensor>;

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

// A U8 tensor that owns `bytes`.
Tensor TensorOfBytes(std::string bytes);

}  // namespace paddle_lite
