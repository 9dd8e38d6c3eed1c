// paddle_trainer: picks the command, checks its flags, and prints its result or its one error.

#include <glog/logging.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/check.h"
#include "base/escape.h"
#include "tools/trainer/flags.h"
#include "tools/trainer/job.h"

namespace paddle_lite::trainer {
namespace {

std::string RunCommandLine(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (!arguments.empty() && arguments[0] == "help") arguments[0] = "--help";
  const bool wants_help = std::erase_if(arguments, [](const std::string& argument) {
                            return argument == "--help" || argument == "-h";
                          }) > 0;
  const auto name = std::ranges::find_if(
      arguments, [](const std::string& argument) { return !argument.starts_with('-'); });
  if (name == arguments.end()) {
    if (!wants_help) std::cerr << Usage();
    Require(wants_help, "expected a command");
    return std::ranges::count(arguments, "--json") > 0 ? UsageAsJson() : Usage();
  }
  const Command command = FindCommand(*name, wants_help);
  if (wants_help) return Usage(command);

  const Answer answer = command.run(ParseFlags(command, argc, argv));
  if (!LeaveJob()) return "";
  return FLAGS_json ? EscapeControls(answer.json) + '\n'
                    : EscapeControls(answer.text, KeepLayout::kLinesAndTabs);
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
