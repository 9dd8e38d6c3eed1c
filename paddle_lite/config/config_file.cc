#include "paddle_lite/config/config_file.h"

#include <algorithm>
#include <optional>

#include "layers/traits.h"
#include "math/portable.h"
#include "paddle_lite/config/config_limits.h"
#include "paddle_lite/config/parse_errors.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

namespace pb = google::protobuf;

struct FirstParseError : ParseErrorSink {
  void OnError(int line, int column, std::string_view text) override {
    if (message) return;
    location = {line, column};
    message = text;
  }

  pb::TextFormat::ParseLocation location;
  std::optional<std::string> message;
};

std::vector<std::string> DisplayLines(std::string_view text) {
  constexpr int64_t kTabWidth = 8;
  std::vector<std::string> lines(1);
  for (const char c : text) {
    if (c == '\n') {
      lines.emplace_back();
    } else if (c == '\t') {
      lines.back().resize(RoundUp(std::ssize(lines.back()) + 1, kTabWidth), ' ');
    } else if (c != '\r') {
      lines.back() += static_cast<unsigned char>(c) < ' ' ? '?' : c;
    }
  }
  return lines;
}

// The line, or the part of a long one that is near `column`, with a mark under that column.
std::string ShowPlace(std::string_view line, size_t column) {
  constexpr size_t kMostShown = 160;
  const size_t start = column < kMostShown - 20 ? 0 : column - kMostShown / 2;
  line = line.substr(std::min(start, line.size()), kMostShown);
  const auto letters = std::ranges::count_if(line.substr(0, column - start), [](char c) {
    return (c & 0xC0) != 0x80;  // Not the continuation of a UTF-8 letter.
  });
  return fmt::format("\n  {}\n  {}^", line, std::string(letters, ' '));
}

}  // namespace

ConfigFile::ConfigFile(std::string text, std::filesystem::path origin)
    : origin_(std::move(origin)) {
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  Require(text.find('\0') == std::string::npos,
          "{}: expected a config in UTF-8 text, got a binary or UTF-16 file", origin_.string());
  CheckConfigLimits(text, origin_.string());
  lines_ = DisplayLines(text);
  FirstParseError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&locations_);
  if (!parser.ParseFromString(text, &proto_) || error.message) {
    FailToParse(error.location, error.message.value_or("cannot be parsed"));
  }
  if (proto_.model().layer_size() > kMaxLayers) {
    FailAt(fmt::format("model.layer[{}]", kMaxLayers),
           fmt::format("a model may have at most {} layers", kMaxLayers));
  }
}

void ConfigFile::FailToParse(Location location, const std::string& message) const {
  const ParseProblem problem = ExplainParseError(
      message, location.line < 0 ? "" : lines_.at(location.line).substr(0, location.column));
  // The parser has already moved past the word that it rejects.
  for (int line = location.line; !problem.word.empty() && line >= 0; --line) {
    const size_t column = lines_.at(line).rfind(
        problem.word, line == location.line ? location.column : std::string::npos);
    if (column == std::string::npos) continue;
    location = {line, static_cast<int>(column)};
    break;
  }
  // A block's location is recorded when it closes, so a last layer that has none was being read.
  std::string prefix;
  if (const int last = proto_.model().layer_size() - 1;
      last >= 0 && proto_.model().layer(last).has_name()) {
    const auto* model =
        locations_.GetTreeForNested(TrainerConfig::descriptor()->FindFieldByName("model"), -1);
    if (model->GetLocation(ModelConfig::descriptor()->FindFieldByName("layer"), last).line < 0) {
      prefix = DescribeLayer(proto_.model().layer(last)) + ": ";
    }
  }
  FailAt(location, prefix + problem.message);
}

ConfigFile::Location ConfigFile::Locate(std::string_view option) const {
  Location nearest;
  const pb::Message* message = &proto_;
  const pb::TextFormat::ParseInfoTree* tree = &locations_;
  for (const std::string& part : SplitList(option, '.')) {
    const size_t bracket = part.find('[');
    const pb::FieldDescriptor* field =
        FindOption(*message->GetDescriptor(), part.substr(0, bracket));
    if (field == nullptr || tree == nullptr) break;
    const pb::Reflection& reflection = *message->GetReflection();
    int index = -1;
    if (field->is_repeated()) {
      index = bracket == std::string::npos ? 0 : std::stoi(part.substr(bracket + 1));
      if (index >= reflection.FieldSize(*message, field)) break;
    }
    if (field->is_repeated() && field->type() == pb::FieldDescriptor::TYPE_STRING &&
        bracket != std::string::npos) {
      // The items of a list in brackets have one location between them.
      return FindAfter(tree->GetLocation(field, 0),
                       reflection.GetRepeatedString(*message, field, index));
    }
    if (const Location location = tree->GetLocation(field, index); location.line >= 0)
      nearest = location;
    if (field->message_type() == nullptr) break;
    tree = tree->GetTreeForNested(field, index);
    message = index < 0 ? &reflection.GetMessage(*message, field)
                        : &reflection.GetRepeatedMessage(*message, field, index);
  }
  return nearest;
}

ConfigFile::Location ConfigFile::FindAfter(Location start, std::string_view word) const {
  const std::string quoted = fmt::format("\"{}\"", word);
  for (int line = std::max(start.line, 0); line < std::ssize(lines_); ++line) {
    const size_t column = lines_[line].find(quoted, line == start.line ? start.column : 0);
    if (column != std::string::npos) return {line, static_cast<int>(column)};
  }
  return start;
}

void ConfigFile::FailAt(std::string_view option, std::string_view message) const {
  FailAt(Locate(option), message);
}

void ConfigFile::FailAt(Location location, std::string_view message) const {
  Require(location.line >= 0, "{}: {}", origin_.string(), message);
  const std::string& line = lines_.at(location.line);
  Fail("{}:{}:{}: {}{}", origin_.string(), location.line + 1, location.column + 1, message,
       line.empty() ? "" : ShowPlace(line, location.column));
}

std::string DescribeLayer(const LayerConfig& layer) {
  return fmt::format("layer \"{}\"{}", layer.name(),
                     layer.has_type() ? " (" + layer.type() + ")" : "");
}

bool ComparesWithTarget(const LayerConfig& layer) {
  return layer.input_size() == 2 && TraitsOf(layer).compares_with_target != LossKind::kNone;
}

const pb::FieldDescriptor* FindOption(const pb::Descriptor& block, const std::string& name) {
  if (const pb::FieldDescriptor* field = block.FindFieldByName(name)) return field;
  std::vector<const pb::FieldDescriptor*> extensions;
  block.file()->pool()->FindAllExtensions(&block, &extensions);
  const auto found = std::ranges::find(extensions, name, &pb::FieldDescriptor::name);
  return found == extensions.end() ? nullptr : *found;
}

std::vector<std::string> SetOptions(const pb::Message& message) {
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &pb::FieldDescriptor::name);
  return names;
}

}  // namespace paddle_lite
