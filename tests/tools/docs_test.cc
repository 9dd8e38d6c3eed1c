// The manual names everything that a user can write.

#include <sstream>

#include "paddle_lite/paddle_lite.h"
#include "proto/trainer_config.pb.h"
#include "tests/support/trainer_test.h"

namespace paddle_lite {
namespace {

std::string SourceFile(const std::string& path) {
  return ReadWholeFile(PADDLE_LITE_SOURCE_DIR "/" + path);
}

bool Names(const std::string& text, const std::string& word) {
  return text.find('`' + word + '`') != std::string::npos;
}

// From the heading that names `word` to the next heading. Empty if there is none.
std::string SectionOn(const std::string& page, const std::string& word) {
  std::string section;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#') && !section.empty()) break;
    if (!section.empty() || (line.starts_with('#') && Names(line, word))) section += line + '\n';
  }
  return section;
}

TEST(DocsTest, EveryLayerHasASectionWithItsOptions) {
  const std::string page = SourceFile("docs/layers.md");
  for (const std::string& type : LayerTypes()) {
    const std::string section = SectionOn(page, type);
    EXPECT_NE(section, "") << "docs/layers.md has no heading for " << type;
    for (const OptionInfo& option : DescribeLayerType(type).options) {
      const bool is_own = option.name.starts_with(type + ".");
      EXPECT_TRUE(Names(is_own ? section : page, option.name.substr(option.name.rfind('.') + 1)))
          << "docs/layers.md lacks " << option.name;
    }
  }
}

void ExpectFieldsNamed(const std::string& page, const google::protobuf::Descriptor& block) {
  for (int i = 0; i < block.field_count(); ++i) {
    const google::protobuf::FieldDescriptor& field = *block.field(i);
    EXPECT_TRUE(Names(page, std::string(field.name())))
        << "no page of docs/ names " << field.full_name();
    const auto* inner = field.message_type();
    if (inner != nullptr && inner != LayerConfig::descriptor()) ExpectFieldsNamed(page, *inner);
  }
}

TEST(DocsTest, EveryConfigOptionIsNamed) {
  std::string pages;
  for (const auto& page : std::filesystem::directory_iterator(PADDLE_LITE_SOURCE_DIR "/docs")) {
    if (page.path().extension() == ".md") pages += ReadWholeFile(page.path());
  }
  ExpectFieldsNamed(pages, *TrainerConfig::descriptor());
}

TEST(DocsTest, TheLayerThatIsWalkedThroughIsTheRealOne) {
  EXPECT_THAT(SourceFile("docs/adding-a-layer.md"),
              testing::HasSubstr(SourceFile("layers/norm/row_l2_norm.cc")));
}

TEST(DocsTest, TheTaskThatIsWalkedThroughIsTheRealOne) {
  for (const char* file :
       {"proto/requests/tokenize.proto", "paddle_lite/tasks/tokenize/tokenize_command.cc"})
    EXPECT_THAT(SourceFile("docs/adding-a-task.md"), testing::HasSubstr(SourceFile(file)));
}

TEST(DocsTest, TheCodeForHostsIsThatOfTheExamples) {
  std::string examples;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(PADDLE_LITE_SOURCE_DIR "/examples/embed")) {
    if (file.is_regular_file()) examples += ReadWholeFile(file.path());
  }
  for (const char* name : {"docs/embedding.md", "docs/installing.md", "docs/own-layers.md"}) {
    const std::string page = SourceFile(name);
    int quotes = 0;
    for (size_t at = 0; (at = page.find("```c", at)) != std::string::npos; ++quotes) {
      const size_t start = page.find('\n', at) + 1;
      at = page.find("```", start);
      const std::string code = page.substr(start, at - start);
      EXPECT_NE(examples.find(code), std::string::npos) << name << " has\n" << code;
    }
    EXPECT_GT(quotes, 0) << name;
  }
}

TEST_F(TrainerTest, TheConfigInTheManualPassesCheck) {
  const std::string page = SourceFile("docs/config.md");
  const size_t start = page.find("model {");
  Write("net.prototxt", page.substr(start, page.find("```", start) - start));
  EXPECT_EQ(ResultOf("check --config=net.prototxt")["layers"].size(), 5U);
}

}  // namespace
}  // namespace paddle_lite
