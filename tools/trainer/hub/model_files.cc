// Chooses the files of a published model to download.

#include <fstream>
#include <set>

#include "base/check.h"
#include "base/json.h"
#include "tools/trainer/hub.h"
#include "tools/trainer/hub/names.h"
#include "tools/trainer/hub/snapshot.h"

namespace paddle_lite::trainer::hub {
namespace {

Json ReadSnapshotJson(const Snapshot& snapshot, const std::string& file) {
  std::ifstream input(snapshot.folder() / file);
  return ParseJson(std::string(std::istreambuf_iterator<char>(input), {}), file);
}

// A model has these, and an adapter of peft may bring its own.
void FetchTokenizerAndConfigs(Snapshot& snapshot) {
  if (!snapshot.FetchIfPresent("tokenizer.json") && !snapshot.FetchIfPresent("vocab.txt") &&
      snapshot.FetchIfPresent("vocab.json")) {
    snapshot.FetchIfPresent("merges.txt");
  }
  for (const char* file :
       {"tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
        "preprocessor_config.json", "generation_config.json", "architecture.prototxt",
        "config_sentence_transformers.json", "chat_format.prototxt"}) {
    snapshot.FetchIfPresent(file);
  }
  if (snapshot.FetchIfPresent("chat_template.jinja"))
    snapshot.FetchIfPresent("additional_chat_templates/tool_use.jinja");
}

// `prefix` is empty, or is a folder with its slash.
void RefusePickledWeights(Snapshot& snapshot, const std::string& prefix) {
  for (const char* file : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    Require(!snapshot.Has(prefix + file),
            "the model is pickle-only: it has {0}{1} but no {0}model.safetensors. Loading a pickle "
            "can run code, so convert it with save_pretrained() in Python and give that folder",
            prefix, file);
  }
}

// modules.json lists the stages of a sentence-transformers model, each with its folder.
void FetchSentenceModules(Snapshot& snapshot) {
  if (!snapshot.FetchIfPresent("modules.json")) return;
  for (const char* family :
       {"bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet"}) {
    if (snapshot.FetchIfPresent(fmt::format("sentence_{}_config.json", family))) break;
  }
  const Json modules = ReadSnapshotJson(snapshot, "modules.json");
  Require(modules.is_array(), "modules.json should be a list, got {}", modules.type_name());
  for (const Json& module : modules) {
    Require(module.contains("path") && module["path"].is_string(),
            "each module in modules.json should have a \"path\" that is a string");
    const auto folder = module["path"].get<std::string>();
    if (folder.empty() || folder == ".") continue;
    snapshot.FetchIfPresent(folder + "/config.json");
    if (!snapshot.FetchIfPresent(folder + "/model.safetensors"))
      RefusePickledWeights(snapshot, folder + "/");
  }
}

void FetchWeights(Snapshot& snapshot) {
  const std::string index_file = "model.safetensors.index.json";
  if (snapshot.FetchIfPresent("model.safetensors")) return;
  if (!snapshot.FetchIfPresent(index_file)) {
    RefusePickledWeights(snapshot, "");
    snapshot.FailAsMissing("model.safetensors");
  }
  const Json index = ReadSnapshotJson(snapshot, index_file);
  Require(index.contains("weight_map") && index["weight_map"].is_object(),
          "{} should have an object \"weight_map\"", index_file);
  std::set<std::string> shards;
  for (const Json& shard : index["weight_map"]) {
    Require(shard.is_string(), "the \"weight_map\" of {} should hold file names, got {}",
            index_file, shard.type_name());
    shards.insert(shard.get<std::string>());
  }
  for (const std::string& shard : shards) snapshot.Fetch(shard);
}

void FetchAllFiles(Snapshot& snapshot) {
  const bool has_config = snapshot.FetchIfPresent("config.json");
  const bool has_adapter = snapshot.FetchIfPresent("adapter_config.json");
  if (!has_config && !has_adapter) snapshot.FailAsMissing("config.json");
  FetchTokenizerAndConfigs(snapshot);
  FetchSentenceModules(snapshot);
  for (const char* file : {"head_config.json", "sentence_bert_config.json"}) {
    if (has_adapter) snapshot.FetchIfPresent(file);
  }
  // The weights come last, so that an interrupted download does not look complete.
  if (has_adapter) snapshot.Fetch("adapter_model.safetensors");
  if (!has_adapter || (has_config && (snapshot.Has("model.safetensors") ||
                                      snapshot.Has("model.safetensors.index.json"))))
    FetchWeights(snapshot);
}

bool IsWhollyCached(const ModelId& id, const Settings& settings) {
  Snapshot snapshot(id, settings, CacheCheck::kQuick);
  try {
    snapshot.UseCache("the hub was not asked");
    FetchAllFiles(snapshot);
    return !snapshot.MayLackModules();
  } catch (const Error&) {
    return false;
  }
}

std::filesystem::path FetchModelFiles(const std::string& model, CacheCheck check) {
  const ModelId id = ParseModelId(model);
  try {
    const Settings settings = SettingsFromEnvironment();
    Snapshot snapshot(id, settings, check);
    try {
      Require(!settings.offline, "HF_HUB_OFFLINE is set");
      snapshot.UseHub(IsWhollyCached(id, settings));
      FetchAllFiles(snapshot);
      snapshot.Finish();
    } catch (const Error& error) {
      snapshot.UseCache(error.what());
      FetchAllFiles(snapshot);
      snapshot.Finish();
    }
    return snapshot.folder();
  } catch (const Error& error) {
    Fail("{}: {}", model, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    Fail("{}: cannot use the cache at {}: {}; HF_HUB_CACHE chooses another folder", model,
         error.path1().string(), error.code().message());
  }
}

}  // namespace
}  // namespace paddle_lite::trainer::hub

void paddle_lite::trainer::PaddleTrainerFetchModel(const std::string& model, CacheCheck check,
                                                   std::filesystem::path& folder) {
  folder = hub::FetchModelFiles(model, check);
}
