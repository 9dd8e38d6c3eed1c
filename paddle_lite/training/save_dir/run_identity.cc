#include "paddle_lite/training/save_dir/run_identity.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "paddle_lite/batching/input_fields.h"
#include "paddle_lite/io/checksum.h"
#include "paddle_lite/io/paths.h"
#include "paddle_lite/io/text.h"
#include "paddle_lite/model/backends.h"
#include "paddle_lite/model/model_file.h"
#include "paddle_lite/pretrained/model_folder.h"

namespace paddle_lite {
namespace {

// Hidden files, and those that file managers create, are not part of the data.
bool IsHiddenOrSystemFile(const std::filesystem::path& path) {
  const std::string name = FoldCase(path.filename().string());
  return name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini";
}

void HashFolder(const std::filesystem::path& folder, Checksum& checksum) {
  std::set<std::string> entries;
  std::error_code error;  // Ignored here, since reading the data will report it.
  using Walk = std::filesystem::recursive_directory_iterator;
  constexpr auto kFollowLinks = std::filesystem::directory_options::follow_directory_symlink;
  for (Walk entry(folder, kFollowLinks, error); entry != Walk(); entry.increment(error)) {
    if (IsHiddenOrSystemFile(entry->path())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(error)) {
      entries.insert(fmt::format("{} {}\n", entry->path().lexically_relative(folder).string(),
                                 entry->file_size(error)));
    }
  }
  for (const std::string& entry : entries) checksum.Add(entry);
}

void HashFile(const std::filesystem::path& path, Checksum& checksum) {
  std::ifstream file(path, std::ios::binary);
  std::string block(1 << 16, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    checksum.Add(std::string_view(block).substr(0, file.gcount()));
}

template <typename T>
void HashValues(const T& values, Checksum& checksum) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    if constexpr (std::is_pointer_v<T>) Require(values != nullptr, "expected text, got null");
    checksum.Add(values);
  } else if constexpr (std::is_same_v<T, Rows>) {
    HashValues(values.header, checksum);
    HashValues(values.rows, checksum);
  } else if constexpr (std::is_arithmetic_v<typename T::value_type>) {
    checksum.Add({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  } else {
    for (const auto& value : values) HashValues(value, checksum);
  }
  checksum.Add({"\0", 1});
}

// A source's name and config.json say which model it is. The rest serves only exports, and each
// release keeps more of it. How the model generates has no bearing on its training either.
TrainerConfig PartThatDecidesTraining(TrainerConfig config) {
  config.mutable_model()->clear_generation();
  for (PublishedSource& source : *config.mutable_model()->mutable_source()) {
    source.clear_architecture();
    auto& files = *source.mutable_file();
    const auto is_other = [](const PublishedFile& file) { return file.name() != kConfigFile; };
    files.erase(std::remove_if(files.begin(), files.end(), is_other), files.end());
    RemoveLocalPaths(source);
  }
  return config;
}

// "modified: optimizer.learning_rate: 0.1 -> 0.2"
std::string ConfigChanges(const std::string& before, const std::string& now,
                          const std::string& checkpoint) {
  std::string report;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(
        PartThatDecidesTraining(ConfigFile(before, checkpoint + " (stored config)").proto()),
        PartThatDecidesTraining(ConfigFile(now, "config").proto()));
  }
  constexpr size_t kMaxListed = 4;
  std::vector<std::string> changes = SplitList(report, '\n');
  if (changes.size() > kMaxListed) {
    changes.resize(kMaxListed);
    changes.emplace_back("and more");
  }
  return fmt::format("{}", fmt::join(changes, "; "));
}

// For messages: "the CPU with --threads=2", or "a GPU in each of 3 ranks".
std::string DescribeDevice(const RunOptions& run, int ranks) {
  const std::string device =
      run.use_gpu
          ? fmt::format("a GPU{}", run.gpu.bf16 ? " with bf16" : (run.gpu.tf32 ? " with TF32" : ""))
          : fmt::format("the CPU with --threads={}", ThreadCount(run));
  return ranks == 1 ? device : fmt::format("{} in each of {} ranks", device, ranks);
}

// The config with the command line's overrides applied, and without what may change on a resume:
// paths, test data, num_passes and checkpoint settings.
std::string ConfigToCompare(const ConfigFile& config, const DataFiles& train, int batch_size) {
  TrainerConfig proto = config.proto();
  proto.set_batch_size(batch_size);
  *proto.mutable_train_data() = train.options.config;
  proto.clear_test_data();
  proto.clear_num_passes();
  return StoredConfig(proto);
}

}  // namespace

std::string Fingerprint(const DataFiles& files, std::span<const Input> samples) {
  Checksum checksum;
  for (const Input& input : samples) {
    HashValues(input.name, checksum);
    HashValues(input.lengths, checksum);
    VisitValues(input.values, [&](const auto& values) { HashValues(values, checksum); });
  }
  for (size_t i = 0; files.memory && i < files.memory->rows.size(); ++i)
    HashValues(files.memory->rows[i], checksum);
  for (const std::filesystem::path& path : files.paths) {
    std::error_code unknown;
    if (is_directory(path, unknown)) HashFolder(path, checksum);
    if (is_regular_file(path, unknown)) HashFile(path, checksum);  // A pipe can be read only once.
    if (path != "-" && !exists(path, unknown)) FailOnFile(path, "open");
    checksum.Add("\n");
  }
  return checksum.Digits();
}

RunIdentity IdentityOf(const RunSettings& settings, const TrainingData& data) {
  return {.config = ConfigToCompare(*settings.config, data.train(), settings.batch_size()),
          .seed = settings.run.seed,
          .train_data = Fingerprint(data.train(), settings.train_samples) +
                        (settings.teacher ? Fingerprint({{settings.request.teacher()}}, {}) : ""),
          .test_data = Fingerprint(data.test(), settings.test_samples),
          .held_out_share = data.holds_out_least() ? 0 : data.held_out_share(),
          .steps_in_pass = settings.steps_in_pass,
          .passes = settings.passes(),
          .device = DescribeDevice(settings.run, settings.ranks.count())};
}

void RequireSameRunOnAllRanks(const RunSettings& settings, const RunIdentity& run) {
  const Ranks& ranks = settings.ranks;
  const CheckpointConfig& every = settings.config->proto().checkpoint();
  ranks.RequireSame("the config or the batch size", run.config);
  ranks.RequireSame("the seed", std::to_string(run.seed));
  ranks.RequireSame("the training data", run.train_data);
  ranks.RequireSame("the test data", run.test_data);
  ranks.RequireSame("the run's length", fmt::format("{} {}", run.passes, run.steps_in_pass));
  ranks.RequireSame("the use of checkpoints",
                    fmt::format("{} {}", settings.writes_checkpoints(), every.SerializeAsString()));
  ranks.RequireSame("the use of a GPU", settings.run.use_gpu ? "yes" : "no");
  ranks.RequireSame("divide_tables", settings.divide_tables ? "yes" : "no");
}

void RequireSameRun(const RunIdentity& before, const RunIdentity& now,
                    const std::string& checkpoint, const Notice& notice) {
  const auto require = [&](bool is_same, const std::string& change) {
    Require(is_same,
            "{}: cannot resume: {}. Change it back; or start a new run from these weights, with "
            "this file as --init_model and another --save_dir",
            checkpoint, change);
  };
  const std::string changes = ConfigChanges(before.config, now.config, checkpoint);
  require(changes.empty(), fmt::format("the config has changed ({})", changes));
  require(before.seed == now.seed,
          fmt::format("the seed has changed from {} to {}", before.seed, now.seed));
  // A teacher's fingerprint follows that of the data.
  require(before.train_data.substr(0, kBlankChecksum.size()) ==
              now.train_data.substr(0, kBlankChecksum.size()),
          "the training data has changed");
  require(before.train_data == now.train_data, "the teacher has changed");
  require(before.held_out_share == now.held_out_share,
          "test data was added or removed, so the share held out for validation has changed");
  require(before.steps_in_pass == now.steps_in_pass,
          fmt::format("steps_in_pass has changed from {} to {}", before.steps_in_pass,
                      now.steps_in_pass));

  if (before.test_data != now.test_data)
    notice("the test data has changed, so earlier epochs were measured on other data");
  if (before.passes != now.passes) {
    notice(fmt::format(
        "num_passes has changed from {} to {}; a linear or cosine schedule follows the new number",
        before.passes, now.passes));
  }
  if (before.device != now.device) {
    notice(fmt::format("the run was on {} and is now on {}, which may round differently",
                       before.device, now.device));
  }
}

}  // namespace paddle_lite
