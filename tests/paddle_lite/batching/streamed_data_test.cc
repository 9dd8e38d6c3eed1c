// Data that is larger than the buffer, or comes through a pipe.

#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;

class StreamedDataTest : public testing::Test, protected TempFolder {
 protected:
  static constexpr int kRows = 40'000;  // Over two buffers of 1 MiB.

  template <typename ClassOfRow>
  static std::string Table(const ClassOfRow& class_of, int rows = kRows) {
    std::string text = "x,y\n";
    for (int row = 0; row < rows; ++row) text += fmt::format("1,{}\n", class_of(row));
    return text;
  }

  DataFiles Files() {
    DataFiles files{{PathOf("t.csv")}};
    files.options.config.set_buffer_mb(1);
    return files;
  }

  std::unique_ptr<BatchSource> Open(const DataFiles& files, bool once = false) const {
    return OpenData({graph_, Plan(graph_, {graph_.losses()}), files, {}, once});
  }

 private:
  Graph graph_{Config::Parse(R"(model {
      layer { name: "x" type: "data" data { shape: 1 } }
      layer { name: "y" type: "data" data { vocab_size: 100 } }
      layer { name: "logits" type: "fc" input: "x" size: 100 }
      layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "y"] } })")
                   .file()};
};

TEST_F(StreamedDataTest, SortedRowsAreMixedBeyondTheBuffer) {
  Write("t.csv", Table([](int row) { return row / 400; }));
  const auto source = Open(Files());
  const auto epoch = [&](std::optional<uint64_t> key) {
    std::vector<int32_t> classes;
    source->StartPass(key);
    for (Batch batch; source->Next(1000, batch);)
      classes.insert(classes.end(), batch.columns[1].ids.begin(), batch.columns[1].ids.end());
    return classes;
  };
  std::vector<int32_t> shuffled = epoch(1);
  for (auto part = shuffled.begin(); part != shuffled.end(); part += 4000)
    EXPECT_NEAR(std::accumulate(part, part + 4000, 0.0) / 4000, 49.5, 3);
  EXPECT_NE(epoch(2), shuffled);
  EXPECT_EQ(epoch(1), shuffled);
  std::ranges::sort(shuffled);
  EXPECT_EQ(epoch(std::nullopt), shuffled);
}

TEST_F(StreamedDataTest, NoChangedRowIsEverTrainedOn) {
  const std::string zeros = Table([](int) { return 0; });
  Write("t.csv", zeros);
  const auto source = Open(Files());
  const auto read_epoch = [&] {
    return ForEachBatch(*source, 1000, [](const Batch& batch, int64_t) {
      EXPECT_EQ(std::ranges::count(batch.columns[1].ids, 0), batch.samples);
    });
  };
  Write("t.csv", Table([](int) { return " 0\r"; }));
  EXPECT_EQ(read_epoch(), kRows) << "the same samples, saved in another way";
  for (const std::string& changed : {Table([](int row) { return row == 3000 ? 1 : 0; }),
                                     zeros.substr(0, 4 + 4 * 2048), zeros.substr(0, 1001)}) {
    Write("t.csv", changed);
    EXPECT_THAT(ErrorOf(read_epoch), HasSubstr("t.csv: the data has changed during the run"));
  }
}

TEST_F(StreamedDataTest, AChangeAfterTheVocabularyIsLearnedIsAnError) {
  Write("t.csv", "x,y\n1,2\n");
  const DataFiles files = Files();
  Write("t.csv", "x,y\n1,2\n3,4\n");
  EXPECT_THAT(ErrorOf([&] { Open(files); }), HasSubstr("has changed"));
}

TEST_F(StreamedDataTest, APipeGivesFullBatchesOfWhatHasArrivedAndThenTheRest) {
  ASSERT_EQ(mkfifo(PathOf("t.csv").c_str(), 0600), 0);
  const int pipe = open(PathOf("t.csv").c_str(), O_RDWR);
  const std::string table = Table([](int) { return 0; }, 1000);
  ASSERT_EQ(write(pipe, table.data(), table.size()), std::ssize(table));
  auto source = Open(Files(), /*once=*/true);
  source->StartPass(std::nullopt);
  Batch batch;
  for (const int expected : {300, 300, 300, 100}) {
    ASSERT_TRUE(source->Next(300, batch));
    EXPECT_EQ(batch.samples, expected);
  }
  source = nullptr;  // This must not wait for the pipe to close.
  close(pipe);
}

TEST_F(StreamedDataTest, APathMayHaveCommas) {
  using Paths = std::vector<std::filesystem::path>;
  const std::string whole = Write("a, b,c.csv", "");
  const std::string first = Write("a", "");
  EXPECT_EQ(SplitPaths("a, b,c.csv", path()), Paths{whole});
  EXPECT_EQ(SplitPaths("a,a, b,c.csv, missing", path()), (Paths{first, whole, PathOf("missing")}));
  Write("a,a", "");
  EXPECT_EQ(SplitPaths("a,a", path()), (Paths{first, first}));
}

}  // namespace
}  // namespace paddle_lite
