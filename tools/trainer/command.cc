#include "tools/trainer/command.h"

#include <fmt/format.h>
#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include "tools/trainer/hub.h"

DEFINE_string(config, "", "The network's prototxt file.");
DEFINE_string(
    set, "", "Changes the config for this run: 'optimizer { learning_rate: 0.01 } num_passes: 3'.");
DEFINE_string(model, "",
              "A model file, a Hugging Face folder, or hf:ORG/NAME. With --config, only its "
              "weights are used.");
DEFINE_string(pretrained, "",
              "Replaces the model of the config's pretrained layers: a folder, an exported file, "
              "or hf:ORG/NAME.");
DEFINE_string(adapter, "",
              "A LoRA adapter of peft for the published model: a folder, or hf:ORG/NAME.");
DEFINE_string(chat_format, "",
              "Replaces a published model's chat format: a built-in one's name, or a file.");
DEFINE_string(train_data, "", "Comma-separated files to train on.");
DEFINE_string(test_data, "",
              "Comma-separated files to test on. By default, the config's test_data.");
DEFINE_string(input, "", "Comma-separated files to read; - is standard input.");
DEFINE_string(output, "", "A file to write, whose ending picks the format.");
DEFINE_bool(overwrite, false,
            "Replace the run in --save_dir, or the model or config that --output names.");
DEFINE_string(candidates, "",
              "Files of candidates. By default, every word, name or id that the model knows.");
DEFINE_string(exclude, "",
              "Files of users and items. A user's own items are left out of the ranking.");
DEFINE_string(index, "", "A file that the command `index` wrote.");
DEFINE_int32(ef, 0,
             "How many candidates an approximate search keeps in view; more are slower and surer.");
DEFINE_string(keep, "", "Comma-separated columns of the input to copy to the output.");
DEFINE_string(layers, "", "Comma-separated layers whose values are wanted.");
DEFINE_string(data_options, "",
              "How files of text are read, as in train_data: 'decimal_comma: true'.");
DEFINE_bool(truncate, false,
            "Embed only the start of a long text, as the model's own library does, and not all its "
            "windows.");
DEFINE_int32(k, 0, "How many labels (3) or candidates (10) to give for each sample.");
DEFINE_int32(batch_size, 0, "Overrides the config's batch_size.");
DEFINE_string(plugin, "", "Comma-separated shared libraries with layers of your own.");
DEFINE_bool(json, false, "Print the result as one line of JSON.");
DEFINE_int32(threads, 0,
             "How many threads compute. By default, one for each core that may be used.");
DEFINE_uint64(seed, 1, "Seeds weight initialisation, shuffling, dropout and sampling.");
DEFINE_bool(use_gpu, false, "Compute on a CUDA GPU.");
DEFINE_bool(tf32, false, "With --use_gpu, let matrix products use TF32.");
DEFINE_string(precision, "f32", "With --use_gpu, the inputs of matrix products: f32 or bf16.");
DEFINE_bool(device_sampler, false, "With --use_gpu, run sampling_id on the GPU.");

namespace paddle_lite::trainer {
namespace {

// The model that an adapter of peft was trained on: a path, or hf:ORG/NAME[@REVISION].
std::string BaseModelOf(const std::filesystem::path& adapter) {
  const std::filesystem::path file = adapter / "adapter_config.json";
  const auto settings =
      nlohmann::json::parse(std::ifstream(file), nullptr, /*allow_exceptions=*/false);
  const auto text_of = [&](const char* key) -> std::string {
    return settings.contains(key) && settings[key].is_string() ? settings[key] : "";
  };
  std::string name = text_of("base_model_name_or_path");
  std::error_code absent;
  if (std::filesystem::exists(name, absent)) return name;
  // An exported adapter has only the name of a local base, which may also lie beside it.
  if (name.starts_with("./") && exists(adapter / ".." / name, absent)) return adapter / ".." / name;
  Require(
      !name.empty() && name[0] != '/' && name[0] != '.',
      "{}: cannot find its base_model_name_or_path \"{}\"; give that model as --model, and this "
      "folder as --adapter",
      file.string(), name);
  const std::string revision = text_of("revision");
  return "hf:" + name + (revision.empty() ? "" : "@" + revision);
}

}  // namespace

const std::vector<std::string>& CommonFlags() {
  static const std::vector<std::string> kFlags = {"threads",   "seed",           "use_gpu", "tf32",
                                                  "precision", "device_sampler", "plugin",  "json"};
  return kFlags;
}

RunOptions RunOptionsFromFlags() {
  const bool bf16 = FLAGS_precision == "bf16";
  Require(bf16 || FLAGS_precision == "f32", "--precision should be f32 or bf16, got \"{}\"",
          FLAGS_precision);
  Require(!bf16 || FLAGS_use_gpu,
          "--precision=bf16 needs --use_gpu; for a model file of bf16 weights, use export "
          "--dtype=bf16");
  return {.threads = FLAGS_threads,
          .seed = FLAGS_seed,
          .use_gpu = FLAGS_use_gpu,
          .gpu = {.tf32 = FLAGS_tf32, .device_sampler = FLAGS_device_sampler, .bf16 = bf16},
          .data_options = FLAGS_data_options,
          .on_notice = [](const std::string& notice) { Log("note: " + notice); },
          .truncate = FLAGS_truncate};
}

void Log(std::string_view line) { LOG(INFO) << EscapeControls(line); }

bool WasGiven(const char* flag) { return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default; }

std::vector<std::string> SplitAtCommas(const std::string& joined) {
  std::vector<std::string> parts;
  std::istringstream text(joined);
  for (std::string part; std::getline(text >> std::ws, part, ',');) parts.push_back(part);
  return parts;
}

std::vector<std::string> LayersFromFlag() { return SplitAtCommas(FLAGS_layers); }

ConfigOptions ConfigOptionsFromFlags() {
  return {.pretrained = FLAGS_pretrained,
          .fetch_model = FetchModel,
          .adapter = FLAGS_adapter,
          .chat_format = FLAGS_chat_format,
          .overrides = FLAGS_set};
}

Config LoadConfigFromFlags() { return Config::Load(FLAGS_config, ConfigOptionsFromFlags()); }

Model LoadModelFromFlags() {
  const std::filesystem::path model = FLAGS_model;
  std::error_code absent;
  Require(FLAGS_model.starts_with("hf:") || std::ranges::count(FLAGS_model, '/') != 1 ||
              model.is_absolute() || model.extension() == ".safetensors" ||
              exists(model.parent_path(), absent),
          "{0}: cannot open: there is no such file or folder; for a model on Hugging Face, write "
          "hf:{0}",
          FLAGS_model);
  if (!FLAGS_config.empty()) {
    Require(FLAGS_adapter.empty(), "--adapter goes with either --model or --config, not with both");
    return Model::Load(LoadConfigFromFlags(), FetchModel(FLAGS_model), RunOptionsFromFlags());
  }
  Require(FLAGS_set.empty(), "--set changes a config, so it needs --config");
  std::filesystem::path base = FetchModel(FLAGS_model);
  PublishedOptions options{FetchModel(FLAGS_adapter), FLAGS_chat_format};
  // Some trainers save their base's config.json with an adapter, but not its weights.
  const bool has_model = exists(base / "config.json", absent) &&
                         (exists(base / "model.safetensors", absent) ||
                          exists(base / "model.safetensors.index.json", absent));
  if (exists(base / "adapter_config.json", absent) && !has_model) {
    Require(FLAGS_adapter.empty(), "{}: this is an adapter itself, so it takes no --adapter",
            FLAGS_model);
    options.adapter = base;
    base = FetchModel(BaseModelOf(options.adapter));
  }
  if (options.adapter.empty() && options.chat_format.empty())
    return Model::Load(base, RunOptionsFromFlags());
  return Model::LoadPublished(base, options, RunOptionsFromFlags());
}

std::string ToLine(const Json& json) {
  return EscapeControls(json.dump(-1, ' ', false, Json::error_handler_t::replace)) + '\n';
}

Json ToJson(const Evaluation& evaluation) {
  Json json = {{"loss", evaluation.loss}, {"samples", evaluation.samples}};
  for (const auto& [name, value] : evaluation.metrics) json[name] = value;
  return json;
}

std::string ToText(const Evaluation& evaluation) {
  std::string text = fmt::format("{} loss {:.4f}", evaluation.data, evaluation.loss);
  for (const auto& [name, value] : evaluation.metrics)
    text += std::isnan(value) ? fmt::format("  {} undefined", name)
                              : fmt::format("  {} {:.4f}", name, value);
  return text;
}

std::string FormatTable(std::vector<std::vector<std::string>> rows,
                        const std::vector<size_t>& right_aligned) {
  // A longer cell, such as a list of thousands of inputs, does not widen every other row.
  constexpr size_t kMaxAlignedWidth = 200;
  std::vector<size_t> widths;
  for (auto& row : rows) {
    for (std::string& cell : row) cell = EscapeControls(cell);
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].size() <= kMaxAlignedWidth) widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += std::ranges::count(right_aligned, i) > 0 ? fmt::format("{:>{}}  ", row[i], widths[i])
                                                       : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace paddle_lite::trainer
