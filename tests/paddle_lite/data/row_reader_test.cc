#include "paddle_lite/data/rows/row_reader.h"

#include <gmock/gmock.h>

#include "paddle_lite/paddle_lite.h"
#include "paddle_lite/training/settings.h"
#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using testing::HasSubstr;
using FieldRows = std::vector<std::vector<std::string>>;

class RowReaderTest : public testing::Test, protected TempFolder {
 protected:
  FieldRows Read(const std::string& name, std::string_view text, const std::string& options = "",
                 const std::vector<ColumnRef>& columns = {{"text"}, {"kind", 0, true}}) {
    return ReadWith(name, text, ReadingOptions(Config::Parse("").file(), DataUse::kTrain, options),
                    columns);
  }

  // Reads the column "text" as a model does that was trained with `options`.
  FieldRows ReadAfterTraining(const std::string& name, std::string_view text,
                              const std::string& options, const std::string& overrides = "") {
    const Config config = Config::Parse("train_data {" + options + "}");
    return ReadWith(name, text, ReadingOptions(config.file(), DataUse::kTest, overrides),
                    {{"text"}});
  }

  FieldRows ReadWith(const std::string& name, std::string_view text, const ReadOptions& options,
                     const std::vector<ColumnRef>& columns) {
    notices_.clear();
    const auto reader = OpenRows(Write(name, text), options, columns,
                                 [this](const std::string& notice) { notices_ += notice; });
    FieldRows rows;
    for (std::vector<std::string> fields; reader->Next(fields);) rows.push_back(fields);
    return rows;
  }

  std::string FailureOf(const std::string& name, std::string_view text,
                        const std::string& options = "") {
    return ErrorOf([&] { Read(name, text, options); });
  }

  const std::string& notices() const { return notices_; }

 private:
  std::string notices_;
};

TEST_F(RowReaderTest, ATableGivesTheSameRowsHoweverItWasSaved) {
  for (const char* text : {
           "text,kind\ngood café,a\nbad,b\n",
           "\xEF\xBB\xBFtext,kind\r\ngood café,a\r\nbad,b\r\n",
           "text,kind\rgood café,a\rbad,b\r",
           "text,kind\ngood café,a\nbad,b",
           "\n\ntext,kind\n\ngood café,a\n  \n,\nbad,b\n\n\n",
           "text, kind\ngood café , a\n \"bad\", \"b\" \n",
           "Text;KIND\ngood café;a\nbad;b\n",
           "text\tkind\ngood café\ta\nbad\tb\n",
           "\"id\",\"kind\",\"text\"\n1,a,\"good café\"\n2,b,bad\n",
           "text,kind,,\ngood café,a,,\nbad,b,,\n",
           "sep=;\ntext;kind\ngood café;a\nbad;b\n",
           "Reviews, by \"kind\" of text,\n,\ntext,kind\ngood café,a\nbad,b\n",
       }) {
    for (const char* name : {"table.csv", "TABLE.TSV", "table.txt", "table"}) {
      EXPECT_EQ(Read(name, text), (FieldRows{{"good café", "a"}, {"bad", "b"}})) << name << ":\n"
                                                                                 << text;
    }
  }
}

TEST_F(RowReaderTest, ATitleIsNotPassedOverInSilence) {
  Read("t.csv", "\ntext,kind\nx,a\n");
  EXPECT_EQ(notices(), "");
  Read("t.csv", "Reviews\n\ntext,kind\nx,a\n");
  EXPECT_THAT(notices(), HasSubstr("the header is on line 3"));
}

TEST_F(RowReaderTest, QuotedFieldsKeepSeparatorsQuotesAndLineBreaks) {
  EXPECT_EQ(Read("t.csv", "text,kind\r\n\"a, \"\"b\"\"\r\n\r\nc\",\"\"\r\n\"{\"\"x\"\": 1}\",k"),
            (FieldRows{{"a, \"b\"\r\n\r\nc", ""}, {"{\"x\": 1}", "k"}}));
}

TEST_F(RowReaderTest, ColumnsGoByPositionWithOrWithoutAHeader) {
  const std::vector<ColumnRef> columns = {{"", 3}, {"", 1}};
  EXPECT_EQ(Read("t.csv", "a;b;c\n1;2;3\n", "", columns), (FieldRows{{"3", "1"}}));
  EXPECT_EQ(Read("t.csv", "title\n1;2;3\n4;5;6\n", "header: false skip_lines: 1", columns),
            (FieldRows{{"3", "1"}, {"6", "4"}}));
  EXPECT_THAT(ErrorOf([&] { Read("t.csv", "\ntitle\n1;2;3\n", "", columns); }),
              HasSubstr("set `skip_lines: 2`"));
  Read("t.csv", "1;2;3\n", "", columns);
  EXPECT_THAT(notices(), HasSubstr("line 1 is taken for the header"));
  EXPECT_EQ(Read("t.tsv", "a, b, c, d\t2\t3\n", "header: false", columns),
            (FieldRows{{"3", "a, b, c, d"}}));
  EXPECT_THAT(ErrorOf([&] { Read("t.csv", "1,5;2,5;3,5\n", "header: false", columns); }),
              HasSubstr("set `separator: "));
}

TEST_F(RowReaderTest, FaultsNameTheirLineAndColumn) {
  const std::string start = "text,kind\n\"two\nlines\",a\n";
  EXPECT_THAT(FailureOf("t.csv", start + "x\n"), HasSubstr("t.csv:4: column 2: expected 2 fields"));
  EXPECT_THAT(FailureOf("t.csv", start + "x,y,b\n"),
              HasSubstr("t.csv:4: column 3: expected 2 fields"));
  EXPECT_THAT(FailureOf("t.csv", start + "x,\"b\ny,c\n"),
              HasSubstr("t.csv:4: column 2: a quote is never closed"));
  EXPECT_THAT(FailureOf("t.csv", start + "\"so\" good,b\n"), HasSubstr("`quotes: false`"));
  EXPECT_THAT(FailureOf("t.csv", "text,kind,note\nbad, awful,b,\n"),
              HasSubstr("t.csv:2: column 4:"));
  EXPECT_THAT(FailureOf("t.csv", start + start), HasSubstr("t.csv:4: the header is repeated here"));
  EXPECT_THAT(ErrorOf([&] { Read("t.csv", "message,kind\nhi,voice\nbye,text\n", "", {{"text"}}); }),
              HasSubstr("t.csv:1: there is no column"));
  EXPECT_THAT(FailureOf("t.csv", "txet,kind\nx,a\n"),
              HasSubstr("t.csv:1: there is no column \"text\"; did you mean \"txet\"?"));
  EXPECT_THAT(FailureOf("t.csv", "text,kind,text\nx,a,y\n"),
              HasSubstr("columns 1 and 3 are both called"));
  EXPECT_THAT(FailureOf("t.xlsx", "PK"), HasSubstr("save the table as CSV"));
}

TEST_F(RowReaderTest, AQuoteInsideAFieldIsText) {
  EXPECT_EQ(Read("t.csv", "text,kind\na 5\" disk,b\n\"x,y\",c"),
            (FieldRows{{"a 5\" disk", "b"}, {"x,y", "c"}}));
  EXPECT_EQ(Read("t.csv", "text,kind\n\"so\" good,b\n", "quotes: false"),
            (FieldRows{{"\"so\" good", "b"}}));
  EXPECT_EQ(Read("t.csv", "text\na\n\"\"\n\nb, c\n", "", {{"text"}}),
            (FieldRows{{"a"}, {""}, {"b, c"}}));
}

TEST_F(RowReaderTest, AGuessBetweenLinesAndATableIsTold) {
  Read("t.txt", "well, just words\n", "", {{"text"}});
  EXPECT_EQ(notices(), "");
  Read("t.txt", "message,id\nhi,1\n", "", {{"text"}});
  EXPECT_THAT(notices(), HasSubstr("`format: CSV`"));
  EXPECT_EQ(Read("t.txt", "Call, text, or email?\nNo\n", "", {{"text"}}).size(), 2U);
  EXPECT_THAT(notices(), HasSubstr("`format: CSV`"));
  EXPECT_EQ(Read("t.txt", "id, text\n1, hi\n", "", {{"text"}}), (FieldRows{{"hi"}}));
  EXPECT_THAT(notices(), HasSubstr("`format: LINES`"));
}

TEST_F(RowReaderTest, QuotesDoNotJoinRowsInSilence) {
  const std::string tsv = "text\tkind\n\"one\ta\ntwo\tb\nsix feet 2\"\tc\n";
  EXPECT_THAT(FailureOf("t.tsv", tsv), HasSubstr("t.tsv:2: double quotes join lines 2 to 4"));
  EXPECT_EQ(Read("t.tsv", tsv, "quotes: false").size(), 3U);
  EXPECT_EQ(Read("t.tsv", tsv, "quotes: true").size(), 1U);
  EXPECT_EQ(Read("t.tsv", "text\tkind\n\"two\nlines\"\ta\n"), (FieldRows{{"two\nlines", "a"}}));
  EXPECT_EQ(notices(), "");
  Read("t.csv", "text,kind\n\"one,a\nsix feet 2\",c\n");
  EXPECT_THAT(notices(), HasSubstr("`quotes: false`"));
}

TEST_F(RowReaderTest, OptionsFromTrainingGiveWayToAFilesOwnFormat) {
  const FieldRows expected = {{"hi"}};
  for (const char* trained :
       {"format: LINES", "format: CSV separator: ';'", "format: JSON_LINES"}) {
    EXPECT_EQ(ReadAfterTraining("t.csv", "id,text\n1,hi\n", trained), expected) << trained;
    EXPECT_EQ(ReadAfterTraining("t.tsv", "id\ttext\n1\thi\n", trained), expected) << trained;
    EXPECT_EQ(ReadAfterTraining("t.jsonl", R"({"text": "hi"})", trained), expected) << trained;
  }
  EXPECT_EQ(ReadAfterTraining("t.txt", "hi\n", "format: JSON_LINES"), expected);
  EXPECT_EQ(ReadAfterTraining("t.csv", "hi\n", "format: LINES"), expected);
  EXPECT_THAT(notices(), HasSubstr("despite its name"));
  EXPECT_EQ(ReadAfterTraining("t.csv", "text\nhi\n", "", "format: LINES").size(), 2U);
  ReadAfterTraining("t.csv", "id,text\n1,\"hi\"\n", "quotes: false");
  EXPECT_THAT(notices(), HasSubstr("`quotes: true`"));
}

TEST_F(RowReaderTest, JsonObjectsMayBeInAnArrayOrPrettyPrinted) {
  for (const char* text : {
           R"([{"text":"a}\"{","kind":1,"more":{"x":[{}]}},{"text":"b","kind":2}])",
           "\xEF\xBB\xBF\n[\r\n {\r\n \"text\": \"a}\\\"{\",\"kind\": 1\n }\n "
           ",{\"text\":\"b\",\"kind\":2}\n]\n",
           "{\n \"text\": \"a}\\\"{\",\n \"kind\": 1\n}\n{\n \"text\": \"b\", \"kind\": 2\n}\n",
       }) {
    for (const char* name : {"t.json", "t.txt"})
      EXPECT_EQ(Read(name, text), (FieldRows{{"a}\"{", "1"}, {"b", "2"}})) << name << text;
  }
  EXPECT_EQ(Read("t.json", " [ ] "), FieldRows());
  const std::string row = R"({"text":"a","kind":1})";
  EXPECT_THAT(FailureOf("t.json", "[" + row + ",\n" + row),
              HasSubstr("t.json:2: the file is cut short"));
  EXPECT_THAT(FailureOf("t.json", "[" + row + ",\n\n{}]"),
              HasSubstr("t.json:3: there is no column"));
  const std::vector<std::string> malformed = {"[" + row + row + "]", "[" + row + "][" + row + "]",
                                              "[" + row + ",]", "[[1],[2]]" + row};
  for (const std::string& bad : malformed)
    EXPECT_THAT(FailureOf("t.json", bad), HasSubstr("expected one JSON array of objects")) << bad;

  const std::string long_row =
      R"({"kind":1,"text":")" + std::string(kMaxLineBytes / 2, 'x') + "\"}";
  EXPECT_EQ(Read("t.json", fmt::format("[{0},{0},{0}]", long_row)).size(), 3U);
}

TEST_F(RowReaderTest, AnotherEncodingIsNamedOrRefused) {
  const std::string latin = "text,kind\ncaf\xE9,a\n";
  EXPECT_THAT(FailureOf("t.csv", latin),
              testing::AllOf(HasSubstr("t.csv:2:"), HasSubstr("`encoding: ")));
  EXPECT_EQ(Read("t.csv", latin, "encoding: 'windows-1252'"), (FieldRows{{"café", "a"}}));

  std::string wide = "\xFF\xFE";
  for (const char c : latin) wide += {c, '\0'};
  EXPECT_THAT(FailureOf("t.csv", wide.substr(2)), HasSubstr("`encoding: "));
  EXPECT_EQ(Read("t.csv", wide, "encoding: 'UTF-16'"), (FieldRows{{"café", "a"}}));
  EXPECT_THAT(FailureOf("t.csv", wide + 'x', "encoding: 'UTF-16'"),
              HasSubstr("not in the encoding UTF-16"));
}

TEST_F(RowReaderTest, AByteOrderMarkDeclaresTheEncoding) {
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  std::string widest("\xFF\xFE\0\0", 4);
  for (const char c : std::string_view("text\tkind\r\ncaf\xE9\ta\r\n")) {
    little += {c, '\0'};
    big += {'\0', c};
    widest += {c, '\0', '\0', '\0'};
  }
  for (const std::string& text :
       {little, big, widest, std::string("\xEF\xBB\xBFtext,kind\ncafé,a")}) {
    EXPECT_EQ(Read("t.txt", text), (FieldRows{{"café", "a"}}));
    EXPECT_EQ(Read("t.txt", text, "encoding: 'windows-1252'"), (FieldRows{{"café", "a"}}));
  }
}

TEST_F(RowReaderTest, AModelDoesNotApplyItsTrainingFilesEncoding) {
  const Config config = Config::Parse("train_data { encoding: 'windows-1252' }");
  EXPECT_EQ(ReadWith("t.csv", "text\ncafé\n", ReadingOptions(config.file(), DataUse::kOther, ""),
                     {{"text"}}),
            (FieldRows{{"café"}}));
}

TEST_F(RowReaderTest, ARowOfATableMayLackAKeyThatAnotherHas) {
  const std::string rows = "{\"b\": 1}\n{\"a\": 2, \"b\": 3}\n{\"a\": 4}\n";
  EXPECT_EQ(Read("t.jsonl", rows, "", {{"a"}, {"b"}}),
            (FieldRows{{"", "1"}, {"2", "3"}, {"4", ""}}));
  EXPECT_THAT(ErrorOf([&] { Read("t.jsonl", rows, "", {{"b"}, {"c"}}); }),
              HasSubstr("t.jsonl:1: there is no column \"c\""));
}

TEST_F(RowReaderTest, LinesAndRowsHaveALimit) {
  EXPECT_THAT(FailureOf("t.csv", "text,kind\n" + std::string(kMaxLineBytes + 1, 'x')),
              HasSubstr("t.csv:2: a line may have at most"));
  EXPECT_THAT(FailureOf("t.csv", "text,kind\n\"" + std::string(kMaxLineBytes + 9, '\n')),
              HasSubstr("t.csv:2: column 1: a quote is still open"));
}

TEST_F(RowReaderTest, LineEndingsThatBlocksCutInTwoCountOnce) {
  std::string text = "text,kind\r\n";
  constexpr int kRows = 70'000;  // Of five bytes, so that a block ends at every place in one.
  for (int i = 0; i < kRows; ++i) text += "x,a\r\n";
  EXPECT_THAT(FailureOf("t.csv", text + "x\r\n"), HasSubstr(fmt::format("t.csv:{}:", kRows + 2)));
}

TEST_F(RowReaderTest, JsonLinesGiveTextNumbersAndLists) {
  const std::string text =
      "{\"text\": \"a\\u00e9\", \"KIND\": [\"x y\", [2]]}\n\n{\"kind\": null, \"text\": 1.5}";
  const FieldRows expected = {{"aé", fmt::format("{0}x y{0}2", kListMark)}, {"1.5", ""}};
  EXPECT_EQ(Read("t.jsonl", text), expected);
  EXPECT_EQ(Read("t.txt", text), expected);
  EXPECT_THAT(FailureOf("t.jsonl", text + "\n{\"text\": 1}"),
              HasSubstr("t.jsonl:4: there is no column \"kind\""));
  EXPECT_THAT(FailureOf("t.jsonl", "{\"text\": 1,"), HasSubstr("t.jsonl:1: expected JSON"));
  EXPECT_THAT(FailureOf("t.jsonl", text + "\n[1]"), HasSubstr("got array"));
}

TEST_F(RowReaderTest, PythonsNanIsAMissingValue) {
  EXPECT_EQ(Read("t.jsonl", R"({"text": "\"NaN", "kind": NaN})"), (FieldRows{{"\"NaN", ""}}));
  EXPECT_EQ(Read("t.jsonl", R"({"text": -Infinity, "kind": Infinity})"), (FieldRows{{"", ""}}));
}

TEST_F(RowReaderTest, OddCharactersAreNamedAsTheCause) {
  for (const char* line : {"__label__a\u00a0words", "__label__a words\u3000__label__b"}) {
    Read("t.txt", line);
    EXPECT_THAT(notices(), HasSubstr("no-break space")) << line;
  }
  EXPECT_THAT(FailureOf("t.csv", std::string("text,kind\nx,a") + '\0'),
              HasSubstr("t.csv:2: expected text, but this line has a zero byte"));
}

TEST_F(RowReaderTest, LinesOfTextCarryTheirLabelsAnywhere) {
  const std::string text = "__label__a __label__b some, words\r\nmore__label__x words __label__c";
  EXPECT_EQ(Read("t.txt", text),
            (FieldRows{{"some, words", fmt::format("{0}a{0}b", kListMark)},
                       {"more__label__x words", fmt::format("{}c", kListMark)}}));
  EXPECT_THAT(FailureOf("t.txt", text + "\nno label"),
              HasSubstr("t.txt:3: expected a word that starts with __label__"));
  EXPECT_EQ(Read("t.txt", "just, a \"line\n\nanother", "", {{"text"}}),
            (FieldRows{{"just, a \"line"}, {"another"}}));
}

}  // namespace
}  // namespace paddle_lite
