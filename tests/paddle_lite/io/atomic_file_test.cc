#include "paddle_lite/io/atomic_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/math/error_of.h"
#include "tests/support/temp_folder.h"

namespace paddle_lite {
namespace {

class AtomicFileTest : public testing::Test, protected TempFolder {
 protected:
  void Replace(const std::string& name, std::string_view bytes) const {
    AtomicFile file(PathOf(name));
    file.Append(bytes);
    file.Commit();
  }

  std::filesystem::perms ModeOf(const std::string& name) const {
    return std::filesystem::status(PathOf(name)).permissions();
  }
};

TEST_F(AtomicFileTest, AReplacedFileKeepsItsPermissions) {
  for (const int mode : {0600, 0664, 0444}) {
    std::filesystem::permissions(Write("out", "old"), static_cast<std::filesystem::perms>(mode));
    Replace("out", "new");
    EXPECT_EQ(Read("out"), "new");
    EXPECT_EQ(static_cast<int>(ModeOf("out")), mode);
  }
}

TEST_F(AtomicFileTest, ANewFileGetsTheUsualPermissions) {
  Write("usual", "");
  Replace("out", "new");
  EXPECT_EQ(ModeOf("out"), ModeOf("usual"));
}

TEST_F(AtomicFileTest, WritingToALinkReplacesItsTarget) {
  Write("store/real", "old");
  std::filesystem::create_symlink("real", PathOf("store/middle"));
  std::filesystem::create_symlink("store/middle", PathOf("link"));
  std::filesystem::create_symlink("store/later", PathOf("dangling"));
  Replace("link", "new");
  Replace("dangling", "first");
  EXPECT_EQ(Read("store/real") + Read("store/later"), "newfirst");
  for (const char* link : {"link", "store/middle", "dangling"})
    EXPECT_TRUE(std::filesystem::is_symlink(PathOf(link))) << link;
}

TEST_F(AtomicFileTest, ALoopOfLinksIsAnError) {
  std::filesystem::create_symlink("loop", PathOf("loop"));
  EXPECT_THAT(ErrorOf([&] { Replace("loop", ""); }), testing::HasSubstr("loop: cannot write"));
}

TEST_F(AtomicFileTest, WithoutCommitNothingChanges) {
  Write("out", "old");
  AtomicFile(PathOf("out")).Append("new");
  EXPECT_EQ(Read("out"), "old");
  EXPECT_THAT(List(), testing::ElementsAre("out"));
}

}  // namespace
}  // namespace paddle_lite
