#include "paddle_lite/config/config_file.h"

#include <algorithm>

#include "layers/traits.h"
#include "paddle_lite/config/protobuf_text.h"
#include "paddle_lite/config/syntax_tree.h"
#include "paddle_lite/io/input_file.h"
#include "paddle_lite/io/limits.h"
#include "paddle_lite/io/text.h"

namespace paddle_lite {
namespace {

namespace pb = google::protobuf;

constexpr std::string_view kLayerPath = "model.layer[";

}  // namespace

std::string ReadConfigText(const std::filesystem::path& path) {
  std::string text;
  InputFile(path).Append(kMaxConfigBytes + 1, text);
  return text;
}

ConfigFile::ConfigFile(std::string text, std::filesystem::path origin)
    : ConfigFile(std::make_shared<SourceText>(std::move(text), std::move(origin)), {}) {}

ConfigFile::ConfigFile(std::shared_ptr<const SourceText> source, const TemplateArguments& arguments)
    : source_(std::move(source)), library_(arguments.library), parsed_(source_) {
  if (library_ != nullptr || NeedsExpansion(*source_)) {
    Expansion expansion = ExpandBlocks(*source_, arguments);
    parsed_ = std::make_shared<SourceText>(std::move(expansion.text), source_->origin());
    expanded_lines_ = std::move(expansion.lines);
  }
  FirstParseError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&locations_);
  if (!parser.ParseFromString(parsed_->text(), &proto_) || error.message) {
    FailToParse(error.location, error.message.value_or("cannot be parsed"));
  }
  CheckLayerCount();
}

ConfigFile::ConfigFile(std::shared_ptr<const ConfigFile> written, TrainerConfig proto,
                       std::vector<int> owners, TensorMap published_tensors, Overrides overrides)
    : source_(written->source_),
      proto_(std::move(proto)),
      written_(std::move(written)),
      owners_(std::move(owners)),
      published_tensors_(std::move(published_tensors)),
      overrides_(std::move(overrides)) {
  CheckLayerCount();
}

void ConfigFile::CheckLayerCount() const {
  if (proto_.model().layer_size() <= kMaxLayers) return;
  FailAt(fmt::format("{}{}]", kLayerPath, kMaxLayers),
         fmt::format("a model may have at most {} layers", kMaxLayers));
}

void ConfigFile::FailToParse(Location location, const std::string& message) const {
  const ParseProblem problem = ExplainParseError(
      message,
      location.line < 0 ? "" : parsed_->lines().at(location.line).substr(0, location.column));
  // The parser has already moved past the word that it rejects.
  for (int line = location.line; !problem.word.empty() && line >= 0; --line) {
    const size_t column = parsed_->lines().at(line).rfind(
        problem.word, line == location.line ? location.column : std::string::npos);
    if (column == std::string::npos) continue;
    location = {line, static_cast<int>(column)};
    break;
  }
  // Protobuf records a message's location only when it closes. So if the last layer has none yet,
  // the error is inside that layer.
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
      // Protobuf records one location for a whole list in brackets, so the item is searched for.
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
  for (int line = std::max(start.line, 0); line < std::ssize(parsed_->lines()); ++line) {
    const size_t column =
        parsed_->lines()[line].find(quoted, line == start.line ? start.column : 0);
    if (column != std::string::npos) return {line, static_cast<int>(column)};
  }
  return start;
}

int ConfigFile::CountPartsSet(std::string_view option) const {
  int count = 0;
  const pb::Message* message = &proto_;
  for (const std::string& part : SplitList(option, '.')) {
    const size_t bracket = part.find('[');
    const pb::FieldDescriptor* field =
        FindOption(*message->GetDescriptor(), part.substr(0, bracket));
    if (field == nullptr) break;
    const pb::Reflection& reflection = *message->GetReflection();
    const int index = bracket == std::string::npos ? 0 : std::stoi(part.substr(bracket + 1));
    if (field->is_repeated() ? index >= reflection.FieldSize(*message, field)
                             : !reflection.HasField(*message, field))
      break;
    ++count;
    if (field->message_type() == nullptr) break;
    message = field->is_repeated() ? &reflection.GetRepeatedMessage(*message, field, index)
                                   : &reflection.GetMessage(*message, field);
  }
  return count;
}

// The overrides are blamed if they come at least as near to the option as the file does.
void ConfigFile::FailIfOverridden(std::string_view option, std::string_view message) const {
  std::string there(option);
  if (option.starts_with(kLayerPath)) {
    const auto layer = overrides_.layers.find(std::stoi(there.substr(kLayerPath.size())));
    if (layer == overrides_.layers.end()) return;
    there = fmt::format("{}{}{}", kLayerPath, layer->second, option.substr(option.find(']')));
  }
  if (overrides_.text->CountPartsSet(there) >= std::max(written_->CountPartsSet(option), 1))
    overrides_.text->FailAt(there, message);
}

void ConfigFile::FailAt(std::string_view option, std::string_view message) const {
  if (written_ == nullptr) FailAt(Locate(option), message);
  if (overrides_.text != nullptr) FailIfOverridden(option, message);
  if (option.starts_with(kLayerPath)) {
    const int added = std::stoi(std::string(option.substr(kLayerPath.size()))) -
                      written_->proto().model().layer_size();
    if (added >= 0 && added < std::ssize(owners_))
      written_->FailAt(fmt::format("{}{}]", kLayerPath, owners_[added]), message);
  }
  written_->FailAt(option, message);
}

void ConfigFile::FailAt(Location location, std::string_view message) const {
  if (parsed_ == source_) throw Error(source_->Describe(location.line, location.column, message));
  if (location.line < 0 || location.line >= std::ssize(expanded_lines_))
    throw Error(source_->Describe(-1, 0, message));
  throw Error(expanded_lines_[location.line].Describe(parsed_->lines()[location.line],
                                                      location.column, message));
}

std::string DescribeLayer(const LayerConfig& layer) {
  return fmt::format("layer \"{}\"{}", layer.name(),
                     layer.has_type() ? " (" + layer.type() + ")" : "");
}

bool ComparesWithTarget(const LayerConfig& layer) {
  return TraitsOf(layer).compares_with_target != LossKind::kNone &&
         (layer.input_size() == 2 || HasSampleWeights(layer));
}

bool HasSampleWeights(const LayerConfig& layer) {
  return layer.input_size() == 3 && TraitsOf(layer).takes_sample_weights;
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
