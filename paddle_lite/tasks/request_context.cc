#include "paddle_lite/tasks/request_context.h"

#include <fmt/format.h>

#include <chrono>

#include "base/escape.h"
#include "paddle_lite/model/loading.h"
#include "paddle_lite/pretrained/model_folder.h"
#include "paddle_lite/requests/option.h"
#include "paddle_lite/requests/schema_help.h"
#include "proto/requests/train.pb.h"

namespace paddle_lite {
namespace {

// The model that an adapter of peft was trained on: a path, or hf:ORG/NAME[@REVISION].
std::string BaseModelOf(const std::filesystem::path& adapter) {
  const std::filesystem::path file = adapter / "adapter_config.json";
  const Json settings = TryParseJson(ModelFolder(adapter).ReadText(file.filename()));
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

void RequestContext::CheckRequest(const std::string& command) const {
  bool uses_session_model = false;  // The required options, `model` among them, come first.
  for (const RequestOption& option : RequestOption::AllOf(*request_.GetDescriptor())) {
    const std::string name = option.name();
    if (option.IsGivenIn(request_)) {
      if (!uses_session_model || !option.IsIn(*schema::ModelSource::descriptor())) continue;
      throw RequestError(RequestError::Kind::kInvalid, name,
                         name + " applies when a model is loaded, so give it to `load`");
    }
    if (!option.is_required()) continue;
    if (name != "model" || !has_model()) {
      throw RequestError(
          RequestError::Kind::kMissing, name,
          fmt::format("{} needs --{}. {}", command, name, DescribeField(option.field()).help));
    }
    uses_session_model = true;
  }
  RequireOutputIsNoInput(request_);
}

bool RequestContext::names_model() const {
  return !GroupOf<schema::ModelSource>(request_).model().empty();
}

SharedModel RequestContext::GetModel() const {
  if (names_model()) {
    return LoadNamedModel(GroupOf<schema::ModelSource>(request_).model(),
                          GroupOf<schema::ConfigSource>(request_), run_options());
  }
  Require(has_model(), "expected a model, but the request names none");
  return session_model_;
}

SharedModel RequestContext::LoadOtherModel(const std::string& name, const std::string& role) const {
  RunOptions run = names_model() || !session_model_ ? run_options() : session_model_->options;
  run.on_notice = [role, notice = host_.on_notice](const std::string& text) {
    notice(role + ": " + text);
  };
  return AtPlace(role, [&] { return LoadNamedModel(name, {}, run); });
}

SharedModel RequestContext::LoadNamedModel(const std::string& name,
                                           const schema::ConfigSource& source,
                                           const RunOptions& run) const {
  const std::filesystem::path model = name;
  std::error_code absent;
  Require(name.starts_with("hf:") || std::ranges::count(name, '/') != 1 || model.is_absolute() ||
              model.extension() == ".safetensors" || exists(model.parent_path(), absent),
          "{0}: cannot open: there is no such file or folder; for a model on Hugging Face, write "
          "hf:{0}",
          name);
  if (!source.config().empty()) {
    Require(source.adapter().empty(),
            "--adapter goes with either --model or --config, not with both");
    return LoadModel(*LoadConfig(), ModelFile(Fetch(name)), run);
  }
  Require(source.set().empty(), "--set changes a config, so it needs --config");
  Require(source.pretrained().empty(), "--pretrained changes a config, so it needs --config");
  std::filesystem::path base = Fetch(name);
  PublishedOptions options{Fetch(source.adapter()), source.chat_format()};
  // Some trainers save their base's config.json with an adapter, but not its weights.
  const bool has_model = exists(base / "config.json", absent) &&
                         (exists(base / "model.safetensors", absent) ||
                          exists(base / "model.safetensors.index.json", absent));
  if (exists(base / "adapter_config.json", absent) && !has_model) {
    Require(source.adapter().empty(), "{}: this is an adapter itself, so it takes no --adapter",
            name);
    options.adapter = base;
    base = Fetch(BaseModelOf(options.adapter));
  }
  if (options.adapter.empty() && options.chat_format.empty()) return LoadModel(base, run);
  return LoadPublishedModel(base, options, run);
}

std::shared_ptr<const ConfigFile> RequestContext::LoadConfig() const {
  const std::string& config = GroupOf<schema::ConfigSource>(request_).config();
  std::error_code absent;
  if (config.find('{') != config.npos && config.find("layer") != config.npos &&
      !std::filesystem::exists(config, absent))
    return ParseConfig(config, "config", config_options());
  return ParseConfig(ReadConfigText(config), config, config_options());
}

ConfigOptions RequestContext::config_options() const {
  const auto& source = GroupOf<schema::ConfigSource>(request_);
  return {.pretrained = source.pretrained(),
          .fetch_model = host_.fetch_model,
          .adapter = source.adapter(),
          .chat_format = source.chat_format(),
          .overrides = source.set(),
          .json_schema = GroupOf<schema::TrainRequest>(request_).json_schema()};
}

RunOptions RequestContext::run_options() const {
  const auto& compute = GroupOf<schema::Compute>(request_);
  const bool bf16 = compute.precision() == schema::Compute::BF16;
  Require(!bf16 || compute.use_gpu(),
          "--precision=bf16 needs --use_gpu; for a model file of bf16 weights, use export "
          "--dtype=bf16");
  return {.threads = compute.threads(),
          .seed = compute.seed(),
          .use_gpu = compute.use_gpu(),
          .gpu = {.tf32 = compute.tf32(), .device_sampler = compute.device_sampler(), .bf16 = bf16},
          .data_options = compute.data_options(),
          .on_notice = host_.on_notice,
          .truncate = GroupOf<schema::LongTexts>(request_).truncate()};
}

std::filesystem::path RequestContext::Fetch(const std::string& model) const {
  return host_.fetch_model ? host_.fetch_model(model) : std::filesystem::path(model);
}

void RequestContext::Log(const std::string& line) const {
  if (host_.on_log) host_.on_log(EscapeControls(line));
}

void RequestContext::WriteRow(std::string_view json) const {
  if (host_.on_row_bytes) host_.on_row_bytes(std::ssize(json));
  // JSON leaves some control characters unescaped, and this may be going to a terminal.
  Require((*host_.rows << EscapeControls(json) << '\n').flush().good(), "cannot write the answers");
}

std::optional<std::string> VersionOfFiles(const std::vector<std::filesystem::path>& paths) {
  // A file's time moves in ticks, so a second write soon after the first may leave it as it is.
  constexpr std::chrono::milliseconds kLongestTick(100);
  const auto now = std::filesystem::file_time_type::clock::now();
  std::error_code ignored;  // Reading the file reports any fault.
  std::vector<std::filesystem::path> all = paths;
  for (const std::filesystem::path& path : paths) {
    using Walk = std::filesystem::recursive_directory_iterator;
    constexpr auto kFollowLinks = std::filesystem::directory_options::follow_directory_symlink;
    for (Walk entry(path, kFollowLinks, ignored); entry != Walk(); entry.increment(ignored))
      all.push_back(entry->path());
  }
  std::string version;
  for (const std::filesystem::path& path : all) {
    if (!exists(path, ignored)) continue;
    const auto time = last_write_time(path, ignored);
    if (is_other(path, ignored) || std::chrono::abs(now - time) < kLongestTick) return std::nullopt;
    version += fmt::format("{} {} {}\n", canonical(path, ignored).string(),
                           file_size(path, ignored), time.time_since_epoch().count());
  }
  return version;
}

}  // namespace paddle_lite
