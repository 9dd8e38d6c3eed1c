#include "paddle_lite/pretrained/model_folder.h"

#include <algorithm>
#include <set>

#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/safetensors.h"

namespace paddle_lite {
namespace {

void RequireInsideFolder(const std::filesystem::path& name) {
  Require(name.is_relative() && std::ranges::count(name, "..") == 0,
          "expected a name inside the model's folder, got \"{}\"", name.string());
}

}  // namespace

bool ModelFolder::Has(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_regular_file(path_ / name, absent);
}

std::string ModelFolder::ReadText(const std::string& name) const {
  std::string text;
  InputFile(path_ / name).Append(kMaxHeaderBytes + 1, text);
  Require(std::ssize(text) <= kMaxHeaderBytes, "{}: the file may have at most {} bytes",
          PathOf(name), kMaxHeaderBytes);
  return text;
}

TensorMap ModelFolder::ReadTensors() const {
  constexpr const char* kWhole = "model.safetensors";
  constexpr const char* kIndex = "model.safetensors.index.json";
  if (Has(kWhole)) return Safetensors::OpenOnDisk(path_ / kWhole).tensors;
  Require(Has(kIndex) || !(Has("pytorch_model.bin") || Has("pytorch_model.bin.index.json")),
          "{}: the weights are only in pytorch_model.bin, a pickle, which paddle_lite does not "
          "read; load the model in transformers and call save_pretrained to get {}",
          path_.string(), kWhole);
  Require(Has(kIndex), "{}: expected the weights in {}, or in shards that {} lists", path_.string(),
          kWhole, kIndex);

  const std::set<std::string> shards = WithJson(kIndex, [](const Json& index) {
    std::set<std::string> names;
    for (const Json& name : index.at("weight_map")) {
      RequireInsideFolder(name.get<std::string>());
      names.insert(name.get<std::string>());
    }
    return names;
  });
  TensorMap tensors;
  for (const std::string& shard : shards) {
    TensorMap part = Safetensors::OpenOnDisk(path_ / shard).tensors;
    tensors.merge(part);
    if (!part.empty())
      Fail("{}: tensor \"{}\" is also in another shard", PathOf(shard), part.begin()->first);
  }
  return tensors;
}

ModelFolder ModelFolder::Subfolder(const std::string& name) const {
  RequireInsideFolder(name);
  return ModelFolder(path_ / name);
}

Tensor TensorOfBytes(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {ElementType::kU8, {std::ssize(*owner)}, owner->data(), owner};
}

}  // namespace paddle_lite
