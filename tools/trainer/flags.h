// A command's options as flags, and its help.
#pragma once

#include <string>

#include "tools/trainer/command.h"

namespace paddle_lite::trainer {

// Defines a flag for each of the command's options, and parses the command line. Call it once.
GivenOptions ParseFlags(const Command& command, int argc, char** argv);

std::string Usage();
std::string UsageAsJson();  // It has every command with its options.
std::string Usage(const Command& command);

}  // namespace paddle_lite::trainer
