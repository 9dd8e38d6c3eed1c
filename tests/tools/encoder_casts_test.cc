// Code asks an encoder's EncoderTraits what it offers, and never tests for its class.

#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <string>

#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

TEST(EncoderCastsTest, NoCodeCastsAnEncoderToASubclass) {
  const std::regex cast(R"((dynamic|static)_(pointer_)?cast<[^>]*Encoder)");
  ASSERT_TRUE(std::regex_search("dynamic_cast<const TagsEncoder*>(encoder)", cast));
  const std::filesystem::path root = PADDLE_LITE_SOURCE_DIR;
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / "paddle_lite")) {
    if (entry.path().extension() != ".cc" && entry.path().extension() != ".h") continue;
    ++files;
    const std::string source = ReadWholeFile(entry.path());
    if (source.find("Encoder") == std::string::npos) continue;
    EXPECT_FALSE(std::regex_search(source, cast)) << entry.path();
  }
  EXPECT_GT(files, 100);
}

}  // namespace
}  // namespace paddle_lite
