#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "base/check.h"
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
    } catch (const nlohmann::json::exception& error) {
      Fail("{}: {}", PathOf(name), WithoutErrorId(error.what()));
    } catch (const Error& error) {
      Fail("{}: {}", PathOf(name), error.what());
    }
  }

  // The tensors of model.safetensors, or of all the shards that its index lists. They stay on disk.
  TensorMap ReadTensors() const;

  // The folder `name` inside this one. Throws if the name leads out of it.
  ModelFolder Subfolder(const std::string& name) const;

 private:
  static nlohmann::json ParseJson(const std::string& text);
  static std::string_view WithoutErrorId(std::string_view message);

  std::filesystem::path path_;
};

// A U8 tensor that owns `bytes`.
Tensor TensorOfBytes(std::string bytes);

}  // namespace paddle_lite
