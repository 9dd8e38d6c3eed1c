#include <gmock/gmock.h>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/image_files.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

class ImageDecoderTest : public testing::Test, protected TempFolder {
 protected:
  ImageDecoderTest() {
    for (uint8_t i = 0; i < 70; ++i) {
      Write(fmt::format("{}.jpg", i), JpegFile(8, 8, PixelsOf({i, 100, 200}, 64)));
      rows_ += fmt::format("{}.jpg,{},{}.jpg\n", i, i, i / 2);
    }
  }

  // Collects each column's floats, until the end or an error.
  void Read(int threads, const std::string& more_rows,
            std::vector<std::vector<float>>& columns) const {
    const DataFiles files{.paths = {Write("rows.csv", rows_ + more_rows)}, .threads = threads};
    const Plan plan(graph_, {graph_.inputs()});
    const auto source = OpenData({.graph = graph_, .plan = plan, .files = files, .once = true});
    columns.assign(3, {});
    ForEachBatch(*source, 7, [&](const Batch& batch, int64_t /*number*/) {
      for (size_t i = 0; i < columns.size(); ++i)
        std::ranges::copy(batch.columns[i].floats, std::back_inserter(columns[i]));
    });
  }

 private:
  std::string rows_ = "left,n,right\n";
  Graph graph_{Config::Parse(R"(model {
      layer { name: "left" type: "data" data { shape: [3, 2, 2] image {} } }
      layer { name: "n" type: "data" data { shape: 1 } }
      layer { name: "right" type: "data" data { shape: [1, 4, 4] image {} } } })")
                   .file()};
};

TEST_F(ImageDecoderTest, ThreadsChangeNeitherTheSamplesNorWhichErrorComesFirst) {
  std::vector<std::vector<float>> alone;
  std::vector<std::vector<float>> together;
  Read(1, "", alone);
  ASSERT_EQ(alone[0].size(), 70 * 12);
  const std::string bad_rows = "1.jpg,1,absent.jpg\n1.jpg,oops,1.jpg\n";
  const std::string error = ErrorOf([&] { Read(3, bad_rows, together); });
  EXPECT_EQ(together, alone);
  EXPECT_THAT(error, testing::HasSubstr("rows.csv:72: "));
  EXPECT_EQ(error, ErrorOf([&] { Read(1, bad_rows, alone); }));
}

}  // namespace
}  // namespace paddle_lite
