#include <gmock/gmock.h>

#include "paddle_lite/batching/batch_source.h"
#include "paddle_lite/model/choose_files.h"
#include "proto/requests/common.pb.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class MemoryRowsTest : public testing::Test, protected TempFolder {
 protected:
  // The rows as one batch, for a model of just these layers, which learn from the rows.
  static Batch Read(const std::string& layers, const std::vector<std::string>& rows,
                    const KeptFields& kept = {}, const std::string& settings = "") {
    const auto owner = std::make_shared<ConfigFile>("model { " + layers + " } " + settings, "net");
    const ConfigFile& config = *owner;
    schema::Data data;
    for (const std::string& row : rows) data.add_rows(row);
    const DataFiles files = ChooseFiles(config, DataUse::kTrain, data, "input", {.threads = 2});
    const Encoders encoders = MakeEncoders(config);
    for (const auto& [name, encoder] : encoders) {
      if (encoder->learns()) LearnFromRows(files, {}, {encoder.get()});
    }
    const Graph graph(config, encoders);
    const auto source = OpenData(
        {.graph = graph, .plan = Plan(graph, {graph.inputs()}), .files = files, .kept = kept});
    source->StartPass(std::nullopt);
    Batch batch;
    source->Next(100, batch);
    return batch;
  }

  static constexpr const char* kIds = R"(layer { name: "n" type: "data" data { vocab_size: 9 } })";
};

TEST_F(MemoryRowsTest, ARowIsAnObjectOrABareValueAndReplacesTheConfigsFiles) {
  const Batch batch = Read(kIds, {R"({"n": 4})", "7"}, KeptFields::Verbatim({"n"}),
                           R"(train_data { path: "none.csv" format: CSV skip_lines: 1 })");
  EXPECT_THAT(batch.columns[0].ids, ElementsAre(4, 7));
  EXPECT_EQ(WithoutJsonMark(batch.kept[1][0]), "7");
}

TEST_F(MemoryRowsTest, AListHasTheColumnsThatGoByPosition) {
  const Batch batch = Read(R"(layer { name: "c" type: "data" data { label { position: 2 } } })",
                           {R"([0, "a"])", R"([0, "b"])", R"([1, "a"])"});
  EXPECT_THAT(batch.columns[0].ids, ElementsAre(0, 1, 0));
}

TEST_F(MemoryRowsTest, ErrorsNameTheOptionAndTheRow) {
  EXPECT_THAT(ErrorOf([] { Read(kIds, {"1", "2", "3", "10"}); }), StartsWith("input 3: "));
  EXPECT_EQ(ErrorOf([] { Read(kIds, {"null"}); }), "input 0: expected a row of JSON, got null");
  const auto read_series = [] {
    Read(R"(layer { name: "y" type: "data" data { window { past: 1 } } })",
         {R"({"t": 1, "y": 1})", R"({"t": 2, "y": 2})", R"({"t": 2, "y": 3})"}, {},
         R"(train_data { time_column: "t" })");
  };
  EXPECT_THAT(ErrorOf(read_series), HasSubstr("input 2: "));
}

TEST_F(MemoryRowsTest, ARowCannotNameAnImageFile) {
  const std::string row = '"' + Write("a.png", "") + '"';
  for (const std::string block : {"image {}", ""}) {
    const std::string layer =
        R"(layer { name: "x" type: "data" data { shape: [3, 2, 2] )" + block + "} }";
    EXPECT_THAT(ErrorOf([&] { Read(layer, {row}); }),
                HasSubstr("paths and other URLs are not opened"));
  }
}

}  // namespace
}  // namespace paddle_lite
