// Protobuf's text format: its errors, and the parts whose interface differs between its releases.
#pragma once

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/text_format.h>

#include <optional>
#include <string>
#include <string_view>

namespace paddle_lite {

// Keeps the first error of a parser or tokenizer, since the later ones usually follow from it.
struct FirstParseError : google::protobuf::io::ErrorCollector {
  google::protobuf::TextFormat::ParseLocation location;  // Lines and columns count from 0.
  std::optional<std::string> message;

 private:
  void OnError(int line, int column, std::string_view text) {
    if (message) return;
    location = {line, column};
    message = text;
  }

#if GOOGLE_PROTOBUF_VERSION >= 4022000  // Release 22.
  void RecordError(int line, int column, absl::string_view text) final {
    OnError(line, column, {text.data(), text.size()});
  }
#else
  void AddError(int line, int column, const std::string& text) final {
    OnError(line, column, text);
  }
#endif
};

struct ParseProblem {
  std::string message;
  std::string word;  // The word that the error should point at, if the parser named one.
};

// Rewords one of protobuf's messages for someone who has never seen the schema. `before` is
// the line up to where the parser stopped.
ParseProblem ExplainParseError(const std::string& message, const std::string& before);

// The message as prototxt on one line. Use this in place of DebugString and ShortDebugString, whose
// output is random and cannot be parsed since protobuf 30.
inline std::string ToOneLinePrototxt(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  if (printer.PrintToString(message, &text) && text.ends_with(' ')) text.pop_back();
  return text;
}

}  // namespace paddle_lite
