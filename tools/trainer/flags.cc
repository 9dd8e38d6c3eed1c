#include "tools/trainer/flags.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "base/check.h"
#include "base/json.h"
#include "base/suggestion.h"
#include "base/text_table.h"

namespace paddle_lite::trainer {
namespace {

// The command's options, and then the flags that this program adds.
std::vector<OptionInfo> FlagsOf(const Command& command) {
  std::vector<OptionInfo> flags = command.info.options;
  std::vector<std::string> own = command.own_flags;
  own.emplace_back("json");
  for (const std::string& name : own) {
    const auto flag = gflags::GetCommandLineFlagInfoOrDie(name.c_str());
    const bool has_default = flag.default_value != "false" && flag.default_value != "0";
    flags.push_back({name, flag.type, has_default ? flag.default_value : "", flag.description});
  }
  return flags;
}

// All but booleans are defined as text, which the request then checks as it does for any interface.
void DefineFlag(const OptionInfo& option) {
  struct Storage {
    std::string name;
    std::array<std::string, 2> texts = {};  // The current value, and the default.
    std::array<bool, 2> booleans = {};
  };
  static std::deque<Storage> all;  // gflags keeps pointers into these.
  Storage& flag = all.emplace_back(Storage{option.name});
  const auto define = [&](auto& values) {
    [[maybe_unused]] const gflags::FlagRegisterer registerer(flag.name.c_str(), "", __FILE__,
                                                             &values.front(), &values.back());
  };
  option.type == "bool" ? define(flag.booleans) : define(flag.texts);
}

// gflags would accept its own flags and glog's for every command, has no suggestion for a misspelt
// one, and keeps only the last value of one that is repeated.
void CheckFlagNames(const Command& command, const std::vector<std::string>& arguments) {
  std::vector<std::string> flags;
  for (const OptionInfo& flag : FlagsOf(command)) flags.push_back(flag.name);
  std::set<std::string> given;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const size_t start = argument.find_first_not_of('-');
    if (start == 0 || start == std::string::npos || std::isdigit(argument[start]) != 0) continue;
    std::string name = argument.substr(start, argument.find('=') - start);
    std::ranges::replace(name, '-', '_');
    const auto flag = std::ranges::find_if(
        flags, [&](const std::string& known) { return name == known || name == "no" + known; });
    Require(flag != flags.end(), "{} has no flag --{}{}", command.info.name, name,
            Suggest(name, flags));
    Require(given.insert(*flag).second,
            "--{} is given twice, and the second would replace the first; give it once", *flag);
    // The next argument is then this flag's value, even if it looks like a flag.
    if (gflags::GetCommandLineFlagInfoOrDie(flag->c_str()).type != "bool" &&
        argument.find('=') == std::string::npos)
      ++i;
  }
}

}  // namespace

GivenOptions ParseFlags(const Command& command, int argc, char** argv) {
  for (const OptionInfo& option : command.info.options) DefineFlag(option);
  CheckFlagNames(command, {argv + 1, argv + argc});
  gflags::ParseCommandLineNonHelpFlags(&argc, &argv, /*remove_flags=*/true);
  Require(argc <= (command.operand.empty() ? 2 : 3),
          "{0} did not expect \"{1}\"; see `paddle_trainer {0} --help`", command.info.name,
          argv[argc - 1]);
  GivenOptions given;
  if (argc == 3) given[command.operand] = argv[2];
  for (const OptionInfo& option : command.info.options) {
    const auto flag = gflags::GetCommandLineFlagInfoOrDie(option.name.c_str());
    if (!flag.is_default) given[option.name] = flag.current_value;
  }
  return given;
}

std::string Usage() {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& name : CommandNames())
    rows.push_back({"", name, FindCommand(name, /*with_help=*/true).info.help});
  return "Usage: paddle_trainer COMMAND [FLAGS]\n\n" + FormatTable(rows) +
         "\n`paddle_trainer COMMAND --help` lists a command's flags.\n";
}

std::string UsageAsJson() {
  const auto describe = [](const std::vector<OptionInfo>& options) {
    OrderedJson list = OrderedJson::array();
    for (const OptionInfo& each : options) {
      list.push_back({{"name", each.name},
                      {"type", each.type},
                      {"default", each.default_value},
                      {"range", each.range},
                      {"required", each.is_required},
                      {"local", each.is_local},
                      {"help", each.help}});
    }
    return list;
  };
  OrderedJson usage;
  for (const std::string& name : CommandNames()) {
    const Command command = FindCommand(name, /*with_help=*/true);
    usage["commands"].push_back({{"name", name},
                                 {"help", command.info.help},
                                 {"served", command.info.is_served},
                                 {"options", describe(FlagsOf(command))},
                                 {"answer", describe(command.info.answer)}});
  }
  return DumpJson(usage) + '\n';
}

std::string Usage(const Command& command) {
  std::string text = "Usage: paddle_trainer " + command.info.name;
  std::vector<std::vector<std::string>> rows;
  for (const OptionInfo& flag : FlagsOf(command)) {
    if (flag.is_required) text += " --" + flag.name + "=...";
    std::vector<std::string> facts;
    if (flag.type.starts_with("list")) facts.emplace_back("a list");
    if (flag.type.find('|') != std::string::npos) facts.push_back(flag.type);
    if (!flag.range.empty()) facts.push_back(flag.range);
    if (!flag.default_value.empty()) facts.push_back(flag.default_value + " by default");
    rows.push_back(
        {"", "--" + flag.name,
         facts.empty() ? flag.help : fmt::format("{} ({})", flag.help, fmt::join(facts, "; "))});
  }
  if (!command.operand.empty()) text += " [" + command.operand + "]";
  return text + " [FLAGS]\n" + command.info.help + "\n\n" + FormatTable(rows);
}

}  // namespace paddle_lite::trainer
