#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace paddle_lite {

// The text of a config, kept so that errors can quote the line that they are about.
class SourceText {
 public:
  // Throws if the text is binary, or past one of the limits on configs.
  SourceText(std::string text, std::filesystem::path origin);

  const std::string& text() const { return text_; }
  const std::filesystem::path& origin() const { return origin_; }
  // Tabs are expanded, so that positions match the columns that protobuf's parser reports.
  const std::vector<std::string>& lines() const { return lines_; }

  // "file:line:column: message", followed by the line with a caret under the column. Both numbers
  // count from 0. A negative line gives just "file: message".
  std::string Describe(int line, int column, std::string_view message) const;

 private:
  std::string text_;
  std::filesystem::path origin_;
  std::vector<std::string> lines_;
};

struct SourcePlace {
  const SourceText* source = nullptr;
  int line = -1;
  int column = 0;

  std::string Describe(std::string_view message) const {
    return source->Describe(line, column, message);
  }
};

}  // namespace paddle_lite
