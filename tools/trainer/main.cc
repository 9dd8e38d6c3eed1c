// paddle_trainer: picks the command, checks its flags, and prints its result or its one error.

#include <glog/logging.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <set>

#include "base/check.h"
#include "base/suggestion.h"
#include "tools/trainer/command.h"
#include "tools/trainer/job.h"

namespace paddle_lite::trainer {
namespace {

std::vector<std::string> FlagsOf(const Command& command) {
  std::vector<std::string> flags = command.required_flags;
  flags.insert(flags.end(), command.optional_flags.begin(), command.optional_flags.end());
  if (std::ranges::count(flags, "config") > 0)
    flags.insert(flags.end(), {"set", "adapter", "chat_format"});
  flags.insert(flags.end(), CommonFlags().begin(), CommonFlags().end());
  return flags;
}

std::string Usage(const std::vector<Command>& commands) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(commands.size());
  for (const Command& command : commands) rows.push_back({"", command.name, command.summary});
  return "Usage: paddle_trainer COMMAND [FLAGS]\n\n" + FormatTable(rows) +
         "\n`paddle_trainer COMMAND --help` lists a command's flags.\n";
}

std::string Usage(const Command& command) {
  std::string text = "Usage: paddle_trainer " + command.name;
  for (const std::string& flag : command.required_flags) text += " --" + flag + "=...";
  if (!command.operand.empty()) text += " [" + command.operand + "]";
  std::vector<std::vector<std::string>> rows;
  for (const std::string& flag : FlagsOf(command)) {
    rows.push_back(
        {"", "--" + flag, gflags::GetCommandLineFlagInfoOrDie(flag.c_str()).description});
  }
  return text + " [FLAGS]\n" + command.summary + "\n\n" + FormatTable(rows);
}

// gflags would accept every command's flags for every command, has no suggestion for a misspelt
// one, and keeps only the last value of one that is repeated.
void CheckFlagNames(const Command& command, const std::vector<std::string>& arguments) {
  const std::vector<std::string> flags = FlagsOf(command);
  std::set<std::string> given;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const size_t start = argument.find_first_not_of('-');
    if (start == 0 || start == std::string::npos || std::isdigit(argument[start]) != 0) continue;
    std::string name = argument.substr(start, argument.find('=') - start);
    std::ranges::replace(name, '-', '_');
    const auto flag = std::ranges::find_if(
        flags, [&](const std::string& known) { return name == known || name == "no" + known; });
    Require(flag != flags.end(), "{} has no flag --{}{}", command.name, name, Suggest(name, flags));
    const auto info = gflags::GetCommandLineFlagInfoOrDie(flag->c_str());
    Require(given.insert(*flag).second,
            "--{} is given twice, and the second would replace the first; give it once. {}", *flag,
            info.description);
    // The next argument is then this flag's value, even if it looks like a flag.
    if (info.type != "bool" && argument.find('=') == std::string::npos) ++i;
  }
}

// A model, its data and its predictions can all be .safetensors files, so a slip in --output could
// overwrite an input.
void CheckOutputIsNoInput() {
  const std::string list = fmt::format("{},{},{},{},{},", FLAGS_input, FLAGS_train_data,
                                       FLAGS_test_data, FLAGS_candidates, FLAGS_exclude);
  std::vector<std::string> inputs = SplitAtCommas(list);
  if (std::ranges::count(inputs, "-") > 0) inputs.emplace_back("/dev/stdin");
  inputs.insert(inputs.end(), {FLAGS_model, FLAGS_config, FLAGS_input, FLAGS_train_data,
                               FLAGS_test_data, FLAGS_candidates});
  // In a list of files, a name with commas is as many parts in a row as the output's name has.
  const auto commas = std::ranges::count(FLAGS_output, ',');
  for (size_t start = 0; commas > 0 && start < list.size(); start = list.find(',', start) + 1) {
    size_t end = start;
    for (int64_t parts = 0; parts <= commas && end < list.size(); ++parts)
      end = list.find(',', end) + 1;
    inputs.push_back(list.substr(start, end - 1 - start));
  }
  for (const std::string& input : inputs) {
    std::error_code missing;
    Require(!std::filesystem::equivalent(input, FLAGS_output, missing),
            "{}: --output would replace a file that this command reads", FLAGS_output);
  }
  // Even a new model.safetensors there would hide a published model's shards. Its settings and its
  // vocabulary are .json and .txt files.
  const std::filesystem::path output = std::filesystem::path(".") / FLAGS_output;
  std::error_code missing;
  const bool may_be_of_model =
      output.extension() == ".safetensors" ||
      ((output.extension() == ".json" || output.extension() == ".txt") && exists(output, missing));
  Require(
      !may_be_of_model || !std::filesystem::equivalent(FLAGS_model, output.parent_path(), missing),
      "{}: --output would lie among the weights of the model that this command reads; choose "
      "another folder",
      FLAGS_output);
}

std::string RunCommandLine(int argc, char** argv) {
  const std::vector<Command> commands = {
      InitCommand(),    TrainCommand(), TestCommand(),  PredictCommand(), GenerateCommand(),
      NearestCommand(), IndexCommand(), ServeCommand(), ExportCommand(),  DownloadCommand(),
      TimeCommand(),    CheckCommand(), LayersCommand()};
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (!arguments.empty() && arguments[0] == "help") arguments[0] = "--help";
  const bool wants_help = std::erase_if(arguments, [](const std::string& argument) {
                            return argument == "--help" || argument == "-h";
                          }) > 0;
  const auto name = std::ranges::find_if(
      arguments, [](const std::string& argument) { return !argument.starts_with('-'); });
  if (name == arguments.end()) {
    if (!wants_help) std::cerr << Usage(commands);
    Require(wants_help, "expected a command");
    return Usage(commands);
  }
  const auto command = std::ranges::find(commands, *name, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    Fail("unknown command \"{}\"{}", *name, Suggest(*name, names));
  }
  if (wants_help) return Usage(*command);

  CheckFlagNames(*command, arguments);
  gflags::ParseCommandLineNonHelpFlags(&argc, &argv, /*remove_flags=*/true);
  Require(argc <= (command->operand.empty() ? 2 : 3),
          "{} did not expect \"{}\"; see `paddle_trainer {} --help`", command->name, argv[argc - 1],
          command->name);
  for (const std::string& flag : command->required_flags) {
    const auto info = gflags::GetCommandLineFlagInfoOrDie(flag.c_str());
    Require(!info.current_value.empty(), "{} needs --{}. {}", command->name, flag,
            info.description);
  }
  CheckOutputIsNoInput();
  for (const std::string& plugin : SplitAtCommas(FLAGS_plugin)) LoadPlugin(plugin);
  const Result result = command->run(argc == 3 ? argv[2] : "");
  if (!LeaveJob()) return "";
  return FLAGS_json ? ToLine(result.json) : EscapeControls(result.text, KeepLayout::kLinesAndTabs);
}

}  // namespace
}  // namespace paddle_lite::trainer

int main(int argc, char** argv) {
  // A closed pipe or a full quota is then a failed write, which is reported like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  FLAGS_logtostderr = true;
  FLAGS_log_prefix = false;
  google::InitGoogleLogging(argv[0]);
  try {
    const std::string output = paddle_lite::trainer::RunCommandLine(argc, argv);
    paddle_lite::Require(static_cast<bool>(std::cout << output << std::flush),
                         "cannot write to standard output");
    return 0;
  } catch (const std::bad_alloc&) {
    paddle_lite::trainer::ReportFailure("out of memory");
  } catch (const std::exception& error) {
    paddle_lite::trainer::ReportFailure(error.what());
  }
  return 1;
}
