#include "tools/trainer/hub.h"

#include "base/module.h"
#include "tools/trainer/hub/names.h"

namespace paddle_lite::trainer {

// The downloader is a module that is loaded on demand, because loading libcurl and the libraries
// under it would add about 7 ms and 6 MB to every command.
std::filesystem::path FetchAndCheckModel(const std::string& model, CacheCheck check) {
  if (!model.starts_with(hub::kModelPrefix)) return model;
  void* entry = OpenModule({.file = "libpaddle_trainer_hub.so",
                            .entry = "PaddleTrainerFetchModel",
                            .name = "downloader",
                            .purpose = "fetch a model",
                            .requirement = "libcurl"});
  std::filesystem::path folder;
  reinterpret_cast<decltype(&PaddleTrainerFetchModel)>(entry)(model, check, folder);
  return folder;
}

std::filesystem::path FetchModel(const std::string& model) {
  return FetchAndCheckModel(model, CacheCheck::kQuick);
}

}  // namespace paddle_lite::trainer
