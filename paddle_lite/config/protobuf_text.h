// The parts of protobuf's text format whose interface differs between its releases.
#pragma once

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/text_format.h>

#include <optional>
#include <string>
#include <string_view>

namespace paddle_lite {

// Receives the errors of a parser or tokenizer. Lines and columns count from 0.
class ParseErrorSink : public google::protobuf::io::ErrorCollector {
 public:
  virtual void OnError(int line, int column, std::string_view message) = 0;

 private:
#if GOOGLE_PROTOBUF_VERSION >= 4022000  // Release 22.
  void RecordError(int line, int column, absl::string_view message) final {
    OnError(line, column, {message.data(), message.size()});
  }
#else
  void AddError(int line, int column, const std::string& message) final {
    OnError(line, column, message);
  }
#endif
};

// Keeps only the first error, since the later ones usually follow from it.
struct FirstParseError : ParseErrorSink {
  void OnError(int line, int column, std::string_view text) override {
    if (message) return;
    location = {line, column};
    message = text;
  }

  google::protobuf::TextFormat::ParseLocation location;
  std::optional<std::string> message;
};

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
