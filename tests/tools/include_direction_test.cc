#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using Prefixes = std::vector<std::string>;

bool StartsWithAny(const std::string& text, const Prefixes& prefixes) {
  return std::ranges::any_of(prefixes, [&](const auto& each) { return text.starts_with(each); });
}

// Each header as it is written, with its opening quote or bracket.
std::vector<std::string> IncludesOf(const std::filesystem::path& path) {
  constexpr std::string_view kDirective = "#include ";
  std::vector<std::string> headers;
  std::istringstream text(ReadWholeFile(path));
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(kDirective)) headers.push_back(line.substr(kDirective.size()));
  }
  return headers;
}

bool MayInclude(const std::string& folder, const std::string& header) {
  static const std::map<std::string, Prefixes> kOtherFolders = {
      {"proto", {}},
      {"base", {}},
      {"math", {"base/"}},
      {"cuda", {"base/", "math/"}},
      {"mpi", {"base/", "math/"}},
      {"layers", {"base/", "math/", "proto/"}},
      {"paddle_lite", {"base/", "math/", "proto/", "cuda/", "mpi/", "layers/"}},
      {"python", {"paddle_lite/paddle_lite.h"}},
      {"tools", {"paddle_lite/paddle_lite.h", "base/"}}};
  // They would clash with a host's own.
  if (StartsWithAny(header, {"<gflags", "<glog"})) return folder == "tools";
  if (StartsWithAny(header, {"<cuda", "<cublas", "<cub/", "<thrust"})) return folder == "cuda";
  if (header.starts_with("<mpi")) return folder == "mpi";
  if (folder == "layers" && header.starts_with("\"math/cpu/")) return false;  // It names no device.
  return !header.starts_with('"') || header.starts_with('"' + folder + '/') ||
         StartsWithAny(header.substr(1), kOtherFolders.at(folder));
}

TEST(IncludeDirectionTest, AFolderUsesOnlyThoseBelowIt) {
  const std::filesystem::path root = PADDLE_LITE_SOURCE_DIR;
  int checked = 0;
  for (const char* folder :
       {"proto", "base", "math", "cuda", "mpi", "layers", "paddle_lite", "python", "tools"}) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder, absent)) {
      if (!entry.is_regular_file()) continue;
      for (const std::string& header : IncludesOf(entry.path())) {
        EXPECT_TRUE(MayInclude(folder, header)) << entry.path() << " includes " << header;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(IncludeDirectionTest, TheRuleRefusesWhatPointsUpward) {
  EXPECT_FALSE(MayInclude("math", "\"layers/layer.h\""));
  EXPECT_FALSE(MayInclude("tools", "\"paddle_lite/network/graph.h\""));
  EXPECT_FALSE(MayInclude("paddle_lite", "<glog/logging.h>"));
}

// The subfolders of paddle_lite/, as docs/architecture.md lists them. Each may include only itself
// and those before it, so they cannot form a cycle.
const std::vector<std::string> kSubfolderOrder = {
    "types",    "io",         "config",     "requests",  "text",   "data",       "network",
    "batching", "pretrained", "model",      "inference", "search", "generation", "tasks",
    "onnx",     "training",   "inspection", "commands",  "api"};

// `path` starts inside paddle_lite/. The files at its top are public, and count as part of api/.
std::ptrdiff_t RankOfSubfolder(const std::string& path) {
  const size_t slash = path.find('/');
  const std::string subfolder = slash == std::string::npos ? "api" : path.substr(0, slash);
  const auto found = std::ranges::find(kSubfolderOrder, subfolder);
  EXPECT_NE(found, kSubfolderOrder.end()) << subfolder << "/ has no place in the order";
  return found - kSubfolderOrder.begin();
}

TEST(IncludeDirectionTest, ASubfolderUsesOnlyThoseBeforeIt) {
  constexpr std::string_view kPrefix = "\"paddle_lite/";
  const std::filesystem::path root = PADDLE_LITE_SOURCE_DIR "/paddle_lite";
  int checked = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file()) continue;
    const std::string path = entry.path().lexically_relative(root).string();
    for (const std::string& header : IncludesOf(entry.path())) {
      if (!header.starts_with(kPrefix)) continue;
      EXPECT_LE(RankOfSubfolder(header.substr(kPrefix.size())), RankOfSubfolder(path))
          << path << " includes " << header;
      ++checked;
    }
  }
  EXPECT_GT(checked, 100);
}

void ExpectOnlyStandardHeadersUnder(const std::string& path) {
  for (const std::string& header : IncludesOf(PADDLE_LITE_SOURCE_DIR "/" + path)) {
    if (header.starts_with('"')) {
      ExpectOnlyStandardHeadersUnder(header.substr(1, header.rfind('"') - 1));
    } else {
      EXPECT_EQ(header.find_first_of("./"), std::string::npos) << path << " includes " << header;
    }
  }
}

TEST(IncludeDirectionTest, ThePublicHeaderNeedsOnlyTheStandardLibrary) {
  ExpectOnlyStandardHeadersUnder("paddle_lite/paddle_lite.h");
}

}  // namespace
}  // namespace paddle_lite
