// Only a layer's own file may depend on its type name. Other code asks LayerTraits, so that it
// treats a plugin's layer like a built-in one.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "paddle_lite/paddle_lite.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

bool DependsOnTypeName(const std::string& line) {
  static const std::vector<std::string> kTypes = LayerTypes();
  // These are also JSON keys and the names of options, so only a comparison counts against them.
  static const std::set<std::string> kCommonWords = {
      "identity", "data", "dot",  "cosine", "position", "scale",   "pool",
      "gelu",     "relu", "silu", "tanh",   "sigmoid",  "softmax", "dropout"};
  static const std::regex kInspectsType(
      R"((layer|config|loss)\w*(\.|->)type\(\)(\.(starts_with|ends_with|find)|\]| [!=]= "))"
      R"(|\.(at|find|contains|count)\(\S*(layer|config)(\.|->)type\(\)\))");
  const bool mentions_type = line.find("type") != std::string::npos;
  if (mentions_type && std::regex_search(line, kInspectsType)) return true;
  const auto has = [&](const std::string& text) { return line.find(text) != std::string::npos; };
  if (!has("\"")) return false;
  for (const std::string& type : kTypes) {
    const std::string quoted = fmt::format("\"{}\"", type);
    if (!has(quoted)) continue;
    const bool is_compared =
        has("== " + quoted) || has("!= " + quoted) || has(quoted + " ==") || has(quoted + " !=");
    if (kCommonWords.contains(type) ? is_compared && mentions_type
                                    : is_compared || has("{" + quoted + ",")) {
      return true;
    }
  }
  return false;
}

TEST(TypeNamesTest, NoCodeOutsideALayersFileDependsOnOne) {
  const std::filesystem::path root = PADDLE_LITE_SOURCE_DIR;
  int files = 0;
  for (const char* folder : {"layers", "paddle_lite", "tools"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
      if (entry.path().extension() != ".cc" && entry.path().extension() != ".h") continue;
      const std::string source = ReadWholeFile(entry.path());
      if (source.find("\nREGISTER_") != std::string::npos && folder == std::string("layers"))
        continue;
      ++files;
      std::istringstream lines(source);
      for (std::string line; std::getline(lines, line);)
        EXPECT_FALSE(DependsOnTypeName(line)) << entry.path() << ": " << line;
    }
  }
  EXPECT_GT(files, 100);
}

TEST(TypeNamesTest, TheRuleFindsEachKindOfDependence) {
  for (const char* line :
       {R"(if (node.config->type() != "data") continue;)", R"(layer.type() == "plugin")",
        R"(layer.type().ends_with("_cross_entropy"))", R"(Require(type != "sampling_id",)",
        R"({{"layer_norm", ExportLayerNorm},)", "exporters.at(node.config->type())"}) {
    EXPECT_TRUE(DependsOnTypeName(line)) << line;
  }
  EXPECT_FALSE(DependsOnTypeName(R"(json["data"] = node.type().sequence;)"));
}

}  // namespace
}  // namespace paddle_lite
