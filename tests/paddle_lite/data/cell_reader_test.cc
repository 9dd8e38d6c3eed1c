// Numbers and dates as people write them.
#include "paddle_lite/data/cells/cell_reader.h"

#include <gmock/gmock.h>

#include "paddle_lite/batching/row_files.h"
#include "paddle_lite/paddle_lite.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using PlainCells = std::vector<std::string>;

class CellReaderTest : public testing::Test, protected TempFolder {
 protected:
  // The plain cells of the column "a", in a file whose other column "b" has `beside` in each row.
  PlainCells Read(CellType type, const PlainCells& cells, char separator = ',',
                  const std::string& options = "", const std::string& beside = "1") {
    std::string text = fmt::format("a{}b\n", separator);
    for (const std::string& cell : cells)
      text += fmt::format("\"{}\"{}\"{}\"\n", cell, separator, beside);
    return ReadFile("t.csv", text, type, options);
  }

  PlainCells ReadFile(const std::string& name, const std::string& text, CellType type,
                      const std::string& options = "") {
    PlainColumns columns({{.name = "a", .type = type, .trained = trained_},
                          {.name = "b", .type = CellType::kNumber}});
    RowFiles rows(
        {{Write(name, text)}, ReadingOptions(Config::Parse("").file(), DataUse::kTrain, options)},
        {&columns}, nullptr);
    if (is_training_) rows.StartLearning();
    PlainCells plain;
    while (rows.Next())
      rows.ForEachEncoder(
          [&](size_t /*index*/, const Fields& row) { plain.push_back(row.values[0]); });
    rows.TeachNotations(0, columns);
    if (std::exchange(is_training_, false)) trained_ = columns.columns()[0].trained;
    return plain;
  }

  PlainCells Numbers(const PlainCells& cells, char separator = ',',
                     const std::string& options = "") {
    return Read(CellType::kNumber, cells, separator, options);
  }
  PlainCells Dates(const PlainCells& cells, const std::string& options = "") {
    return Read(CellType::kDate, cells, ',', options);
  }

  void Train(CellType type, const PlainCells& cells, char separator = ',') {
    trained_ = {};
    is_training_ = true;
    Read(type, cells, separator);
  }

 private:
  Notation trained_;
  bool is_training_ = false;
};

TEST_F(CellReaderTest, ANumberWithOneReadingNeedsNoOtherCell) {
  for (const char* cell :
       {"-1234.5", "-1,234.5", "-1.234,5", "-1\u00a0234,5", "-1'234.5", "(1,234.50)", "1234.5-",
        "\u22121234,5", "-$1,234.50", "$(1,234.50)", "-1.234,50 €", "-1234.5%", "EUR -1234,5",
        "-１２３４．５", "-1,2345E+03"})
    EXPECT_THAT(Numbers({cell}), ElementsAre("-1234.5")) << cell;
  EXPECT_THAT(Numbers({"12,34,567", "$1,200"}), ElementsAre("1234567", "1200"));
  for (const char* cell : {"1,23,4", "10²", "4+", "1.2 million", "(5", "1-2", "1 2", "--5", "1e99"})
    EXPECT_THAT(ErrorOf([&] { Numbers({cell}); }),
                HasSubstr("t.csv:2: column \"a\": expected a number"))
        << cell;
}

TEST_F(CellReaderTest, TheRestOfTheDataSettlesAnAmbiguousNumber) {
  EXPECT_THAT(Numbers({"1,234", "2,5"}), ElementsAre("1.234", "2.5"));
  EXPECT_THAT(Numbers({"1,234", "2.5"}), ElementsAre("1234", "2.5"));
  EXPECT_THAT(Numbers({"1.234", "1.234,5"}), ElementsAre("1234", "1234.5"));
  EXPECT_THAT(Numbers({"2.400", "950", "500"}, ';'), ElementsAre("2400", "950", "500"));
  EXPECT_THAT(Numbers({"2.400", "950", "500"}), ElementsAre("2.400", "950", "500"));
  EXPECT_THAT(Numbers({"1.234"}, ';'), ElementsAre("1.234"));
  EXPECT_THAT(Read(CellType::kNumber, {"1.234"}, ';', "", "0,5"), ElementsAre("1234"));
  EXPECT_THAT(Read(CellType::kNumber, {"1,234"}, ';', "", "0.5"), ElementsAre("1234"));
  EXPECT_THAT(Numbers({"1,234"}, ';', "decimal_comma: true"), ElementsAre("1.234"));

  EXPECT_THAT(ErrorOf([&] { Numbers({"1,234"}, ';'); }), HasSubstr("decimal_comma"));
  EXPECT_THAT(ErrorOf([&] { Numbers({"2.125", "950"}, ';'); }), HasSubstr("thousands"));
  EXPECT_THAT(ErrorOf([&] { Numbers({"1,234", "1,5", "1.5"}); }), HasSubstr("both"));
}

TEST_F(CellReaderTest, JsonsNumbersHaveADecimalPointWhateverIsSet) {
  EXPECT_THAT(ReadFile("t.jsonl", "{\"a\":2.125,\"b\":1}\n{\"a\":\"2.125\",\"b\":1}\n",
                       CellType::kNumber, "decimal_comma: true"),
              ElementsAre("2.125", "2125"));
}

TEST_F(CellReaderTest, AFewStraysAreMissingAndChangeNoVerdict) {
  PlainCells cells(100, "3.125");
  cells[0] = "about 5";
  cells[1] = "1,5";
  cells[2] = "#DIV/0!";
  const PlainCells plain = Numbers(cells);
  EXPECT_THAT(PlainCells(plain.begin(), plain.begin() + 4), ElementsAre("", "1.5", "", "3.125"));
  std::fill_n(cells.begin(), 10, "unknown");
  EXPECT_THAT(ErrorOf([&] { Numbers(cells); }), HasSubstr("`missing: \"unknown\"`"));
  EXPECT_EQ(Numbers(cells, ',', "missing: 'unknown'")[9], "");
  EXPECT_THAT(Numbers({"-", "inf", "-999", "5 kg"}, ',', "missing: '-999' units: 'kg'"),
              ElementsAre("", "", "", "5"));
  EXPECT_THAT(Dates({"0000-00-00"}), ElementsAre(""));
}

TEST_F(CellReaderTest, TrainingSettlesASingleRowOnlyWhereItShowsTheAnswer) {
  Train(CellType::kNumber, {"0.5", "7.25"});
  EXPECT_THAT(Numbers({"1,234"}), ElementsAre("1.234"));
  Train(CellType::kNumber, {"500", "9000"});
  EXPECT_THAT(Numbers({"1,234"}), ElementsAre("1234"));
  EXPECT_THAT(Numbers({"1.234"}, ';'), ElementsAre("1234"));
  EXPECT_THAT(Numbers({"1.234"}), ElementsAre("1.234"));
  Train(CellType::kNumber, {"0.5", "9000.5"});
  EXPECT_THAT(ErrorOf([&] { Numbers({"1,234"}); }), HasSubstr("decimal_comma"));
  Train(CellType::kNumber, {"0,5", "9.000,5"}, ';');
  EXPECT_THAT(Numbers({"1,234"}, ';'), ElementsAre("1.234"));
  EXPECT_THAT(Numbers({"1.234"}, ';'), ElementsAre("1234"));
  EXPECT_THAT(Numbers({"1.234", "0.5"}), ElementsAre("1.234", "0.5"));
  EXPECT_THAT(ErrorOf([&] { Numbers({"1.234"}); }), HasSubstr("decimal_comma"));

  Train(CellType::kDate, {"25/03/2025"});
  EXPECT_THAT(Dates({"03/04/2025"}), ElementsAre("2025-04-03"));
  EXPECT_THAT(Dates({"03/04/2025", "03/25/2025"}), ElementsAre("2025-03-04", "2025-03-25"));
  Train(CellType::kDate, {"25.03.2025"});
  EXPECT_THAT(ErrorOf([&] { Dates({"03/04/2025"}); }), HasSubstr("date_order"));
}

TEST_F(CellReaderTest, OtherUnitsThanTrainingsAreConvertedOrRefused) {
  Train(CellType::kNumber, {"0.01", "0.9"});
  EXPECT_THAT(Numbers({"0.5%", "25%"}), ElementsAre("0.005", "0.25"));
  EXPECT_THAT(ErrorOf([&] { Numbers({"0.5%"}); }), HasSubstr("percent"));
  Train(CellType::kNumber, {"5%", "90%"});
  EXPECT_THAT(Numbers({"25"}), ElementsAre("25"));
  EXPECT_THAT(ErrorOf([&] { Numbers({"0.25"}); }), HasSubstr("percent"));
  Train(CellType::kNumber, {"$5"});
  EXPECT_THAT(ErrorOf([&] { Numbers({"€5"}); }), HasSubstr("currency"));
}

TEST_F(CellReaderTest, ADateWithOneReadingNeedsNoOtherCell) {
  const auto read = [&](const char* cell) {
    return ToString(ParseDateTime(Dates({cell})[0]).value_or(DateTime()));
  };
  for (const char* cell : {"2024/3/17", "17.03.2024", "17/03/24", "3/17/2024", "17-Mar-2024",
                           "17-MAR-24", "17 March 2024", "Sunday, March 17th, 2024", "Mar. 17 2024",
                           "17MAR2024", "2024-Mar-17", "20240317", "2024年3月17日", "45368"})
    EXPECT_EQ(read(cell), "2024-03-17") << cell;
  for (const char* cell : {"20240317143000", "20240317T1430", "20240317 14:30",
                           "Mar 17, 2024, 2:30 PM", "3/17/24 14:30"})
    EXPECT_EQ(read(cell), "2024-03-17 14:30:00") << cell;
  for (const char* cell : {"2024-04", "Apr 2024", "Apr-24", "04/2024", "2024Q2", "Q2 2024"})
    EXPECT_EQ(read(cell), "2024-04-01") << cell;
  for (const char* cell :
       {"2024-02-30", "20241301", "1.2.10", "Marchy 1 2024", "March 17", "14:30"})
    EXPECT_THAT(ErrorOf([&] { Dates({cell}); }), HasSubstr("expected a date")) << cell;
}

TEST_F(CellReaderTest, TheRestOfTheColumnSettlesTheOrderOfADate) {
  EXPECT_THAT(Dates({"03/04/2025", "25/04/2025"}), ElementsAre("2025-04-03", "2025-04-25"));
  PlainCells late(100, "03/04/2025");
  late.emplace_back("03/13/2025");
  EXPECT_EQ(Dates(late)[0], "2025-03-04");
  EXPECT_THAT(Dates({"03.04.2025"}), ElementsAre("2025-04-03"));
  EXPECT_THAT(Dates({"24/03/01"}, "date_order: YEAR_FIRST"), ElementsAre("2024-03-01"));
  EXPECT_THAT(ErrorOf([&] { Dates({"03/04/2025"}); }),
              AllOf(HasSubstr("t.csv:2"), HasSubstr("date_order")));
  EXPECT_THAT(ErrorOf([&] { Dates({"24/03/01", "24/03/28"}); }), HasSubstr("YEAR_FIRST"));
  EXPECT_THAT(ErrorOf([&] { Dates({"03/04/2025", "25/04/2025", "04/25/2025"}); }),
              HasSubstr("others with the month"));
}

TEST_F(CellReaderTest, ATimeOfEightDigitsIsADateOnlyIfAllAre) {
  EXPECT_THAT(Read(CellType::kTime, {"20240131", "20240201"}),
              ElementsAre("2024-01-31", "2024-02-01"));
  EXPECT_THAT(Read(CellType::kTime, {"20240131", "20240132"}), ElementsAre("20240131", "20240132"));
}

TEST_F(CellReaderTest, ALastRowIsLeftOutIfItIsCalledTotalAndHoldsSums) {
  const std::string rows = "shop,a,b\nx,1,5\ny,2,6\n";
  EXPECT_THAT(ReadFile("t.csv", rows + "Grand Total,3,\n,,\n", CellType::kNumber),
              ElementsAre("1", "2"));
  EXPECT_THAT(ReadFile("t.csv", rows + "Min,1,5\nTotal,3,11\nAverage,1.5,5.5\n", CellType::kNumber),
              ElementsAre("1", "2"));
  EXPECT_THAT(ReadFile("t.csv", rows + "Max,7,2\n", CellType::kNumber), ElementsAre("1", "2", "7"));
  EXPECT_THAT(ReadFile("t.csv", rows + "Total,7,2\n", CellType::kNumber),
              ElementsAre("1", "2", "7"));
}

}  // namespace
}  // namespace paddle_lite
