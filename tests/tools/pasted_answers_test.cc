// Predictions are pasted beside their inputs in a spreadsheet, so they line up and stay text.

#include "paddle_lite/io/array_file.h"
#include "tests/tools/table_test.h"

namespace paddle_lite {
namespace {

class PastedAnswersTest : public TableTest {
 protected:
  PastedAnswersTest() {
    WriteLinearConfig();
    Succeed(kTrain);
  }

  std::string Predict(const std::string& name, const std::string& rows,
                      const std::string& flags = "") const {
    Write(name, rows);
    return Succeed(fmt::format("predict --input={} {} {}", name, flags, kModel)).out;
  }
};

TEST_F(PastedAnswersTest, ABlankRowAmongOthersIsAnsweredAsMissingValuesAre) {
  const std::string wanted = Predict("q.csv", "size\nNA\n1\nNA\nNA\n2\n");
  EXPECT_EQ(Predict("q.csv", "\nsize\r\n\r\n1\r\n\r\n \r\n2\r\n\r\n"), wanted);
  EXPECT_EQ(Predict("q.csv", "id,size\n,\na,1\n,\n\nb,2\n\n,\n"), wanted);
  EXPECT_EQ(Predict("q.txt", "\n1\n\n\n2\n\n"), wanted);
  EXPECT_EQ(Predict("q.jsonl", "\n{\"size\":1}\n\n\n{\"size\":2}\n\n"), wanted);
  EXPECT_EQ(Succeed(std::string("predict --input=- <q.txt") + kModel).out, wanted);
  Predict("q.csv", "size\n1\n\n2\n", "--output=o.npy");
  EXPECT_EQ(ReadNpy(PathOf("o.npy")).shape[0], 3);
  // Between objects of several lines, a blank line is only layout.
  EXPECT_EQ(Predict("q.json", "{\n\"size\":1\n}\n\n{\n\"size\":2\n}\n"),
            Predict("q.csv", "size\n1\n2\n"));
}

TEST_F(PastedAnswersTest, ABlankRowOfPlainValuesIsZeros) {
  Shell(R"(sed -i '/name: "size"/s/numbers {}/shape: 1/; s/0.05/0.001/' net.prototxt)");
  Succeed(kTrain);
  EXPECT_EQ(Predict("q.csv", "size\n1\n\n2\n"), Predict("q.csv", "size\n1\n0\n2\n"));
}

TEST_F(PastedAnswersTest, KeptTextIsNoFormulaAndNumbersStayNumbers) {
  const std::vector<std::pair<std::string, std::string>> fields = {
      {"=1+1", "'=1+1"},
      {"@SUM(A1)", "'@SUM(A1)"},
      {"-2+3", "'-2+3"},
      {"\" =1\"", "' =1"},
      {"a;=1", "\"a;=1\""},
      {"-7", "-7"},
      {"-1.5e-3", "-1.5e-3"},
      {"+5%", "+5%"},
      {"\"-1,234.5\"", "\"-1,234.5\""}};
  Predict("q.csv",
          Rows("=name,size", static_cast<int>(fields.size()),
               [&](int i) { return fields[i].first + ",1"; }),
          "--keep==name --output=o.csv");
  const std::string written = Read("o.csv");
  EXPECT_THAT(written, testing::StartsWith("'=name,price\n"));
  for (const auto& [given, shown] : fields)
    EXPECT_THAT(written, testing::HasSubstr('\n' + shown + ','));
}

}  // namespace
}  // namespace paddle_lite
