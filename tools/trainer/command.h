// The commands of paddle_trainer. Most are the library's, whose options become flags by themselves.
#pragma once

#include <gflags/gflags.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"

DECLARE_bool(json);

namespace paddle_lite::trainer {

// The text of each option that was given as a flag, by name.
using GivenOptions = std::map<std::string, std::string>;

struct Command {
  CommandInfo info;
  std::function<Answer(const GivenOptions&)> run;
  std::vector<std::string> own_flags = {};  // Those that this program defines, and no request has.
  std::string operand = {};                 // The option that may be given without its flag.
};

std::vector<std::string> CommandNames();
// `with_help` is as in DescribeCommand.
Command FindCommand(const std::string& name, bool with_help);

Command ServeCommand(bool with_help);

// A request of the library's command, with those of the given options that it has.
Request RequestFrom(const std::string& command, const GivenOptions& given);

}  // namespace paddle_lite::trainer
