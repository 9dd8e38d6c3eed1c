#include <gmock/gmock.h>

#include "paddle_lite/batching/input_fields.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

using TextPair = std::vector<std::string>;

class PairEncoder : public Encoder {
 public:
  PairEncoder() {
    ChooseColumns({}, "", {"second", "text"}, {});
    first_column().is_optional = true;
  }
  void Describe(DataLayerConfig& /*data*/) const override {}
  void Encode(const Fields& /*fields*/, EncodingTally& /*tally*/,
              std::vector<int32_t>& /*ids*/) const override {}
};

TEST(OptionalColumnTest, AFileMayLackIt) {
  const TempFolder folder;
  const auto first_row = [&](const std::string& name, std::string_view text) {
    TextPair fields;
    OpenRows(folder.Write(name, text), {}, PairEncoder().columns(), [](const std::string&) {
    })->Next(fields);
    return fields;
  };
  EXPECT_EQ(first_row("t.csv", "text,Second\na,b\n"), (TextPair{"b", "a"}));
  EXPECT_EQ(first_row("t.csv", "id,text\n1,a\n"), (TextPair{"", "a"}));
  EXPECT_EQ(first_row("t.csv", "text\na, b\n"), (TextPair{"", "a, b"}));
  EXPECT_EQ(first_row("t.jsonl", R"({"text": "a", "second": "b"})"), (TextPair{"b", "a"}));
  EXPECT_EQ(first_row("t.jsonl", R"({"text": "a"})"), (TextPair{"", "a"}));
  EXPECT_EQ(first_row("t.txt", "a line\n"), (TextPair{"", "a line"}));
}

TEST(FieldsTest, NameFilesOnlyIfTheirSourceAllowsIt) {
  EXPECT_FALSE(Fields().may_name_files);
  const PairEncoder encoder;
  const Input input{"text", "a.png"};
  InputIndex index({&input, 1});
  InputFields fields("ids", encoder);
  ASSERT_EQ(fields.Bind(index, nullptr), 1);
  EXPECT_TRUE(fields.Of(0).may_name_files);
}

TEST(OptionalColumnTest, AHostMayLeaveItOut) {
  const PairEncoder encoder;
  InputFields fields("ids", encoder);
  const auto last_row = [&](const Inputs& inputs) {
    InputIndex index;
    index.Assign(inputs.list());
    const Fields row = fields.Of(fields.Bind(index, index.Find("")) - 1);
    return TextPair(row.values.begin(), row.values.end());
  };
  EXPECT_EQ(last_row({{"text", "a"}, {"second", "b"}}), (TextPair{"b", "a"}));
  EXPECT_EQ(last_row({Input{"text", "a"}}), (TextPair{"", "a"}));
  EXPECT_EQ(last_row(TextPair{"a", "b"}), (TextPair{"", "b"}));
}

}  // namespace
}  // namespace paddle_lite
