#include "paddle_lite/io/input_file.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

TEST(InputFileTest, GzipDataIsReadWholeOrRefused) {
  const TempFolder folder;
  std::string text;
  for (int64_t i = 0; i < 100'000; ++i) text += std::to_string(i * i % 999'983);
  ASSERT_EQ(std::system(("gzip '" + folder.Write("text", text) + "'").c_str()), 0);
  const std::string gzipped = folder.Read("text.gz");
  const auto read = [&](const std::string& bytes) {
    std::string content;
    InputFile(folder.Write("file", bytes)).Append(SIZE_MAX, content);
    return content;
  };
  EXPECT_TRUE(read(text) == text);
  EXPECT_EQ(read("\x1f"), "\x1f");
  EXPECT_TRUE(read(gzipped + gzipped + std::string(9, '\0')) == text + text);
  EXPECT_THAT(ErrorOf([&] { read(gzipped.substr(0, gzipped.size() - 1)); }),
              testing::HasSubstr("cut short"));
  EXPECT_THAT(ErrorOf([&] { read(gzipped + "a plain row that was appended\n"); }),
              testing::HasSubstr("damaged"));
}

}  // namespace
}  // namespace paddle_lite
