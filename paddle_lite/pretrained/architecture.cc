// Chooses a model's template, and fills it.

#include <fmt/ranges.h>

#include "paddle_lite/config/field_reader.h"
#include "paddle_lite/pretrained/published_model.h"

namespace paddle_lite {
namespace {

constexpr const char* kBlockLibrary = "blocks.prototxt";
constexpr const char* kTemplateInFolder = "architecture.prototxt";

// The files of architectures/, by name.
const std::map<std::string, std::string_view>& BuiltInTemplates() {
  static const std::map<std::string, std::string_view> kTemplates = {
#include <paddle_lite/built_in_templates.inc>
  };
  return kTemplates;
}

std::shared_ptr<const SourceText> BuiltInSource(const std::string& name) {
  return std::make_shared<SourceText>(std::string(BuiltInTemplates().at(name)),
                                      "architectures/" + name);
}

// They are read before the template is filled, so they have to be written as literals.
std::vector<std::string> ModelTypesServedBy(const SourceText& source) {
  std::vector<std::string> types;
  int64_t work = 0;
  for (const SyntaxField& top : ParseSyntax(source)) {
    for (const SyntaxField& field : top.fields) {
      if (top.name != "architecture" || field.name != "model_type") continue;
      for (const SyntaxValue& value : field.values)
        types.push_back(Evaluate(value, {}, work).get<std::string>());
    }
  }
  return types;
}

std::shared_ptr<const SourceText> ChooseBuiltIn(const Json& settings) {
  // Each of these makes the model's own library build another network than its type says.
  for (const char* key :
       {"auto_map", "quantization_config", "model_args", "pruned_heads", "transformers_weights"})
    Require(!settings.contains(key) || settings[key].empty(), "\"{}\" is not supported", key);
  const std::string type = settings.value("model_type", "");
  std::vector<std::string> supported;
  for (const auto& [name, text] : BuiltInTemplates()) {
    auto source = BuiltInSource(name);
    std::ranges::copy(ModelTypesServedBy(*source), std::back_inserter(supported));
    if (std::ranges::count(supported, type) > 0) return source;
  }
  Fail(
      "unsupported model_type \"{}\"; expected one of {}. For another family, put a template "
      "called {} in the model's folder",
      type, fmt::join(supported, ", "), kTemplateInFolder);
}

}  // namespace

std::shared_ptr<const ConfigFile> FillArchitecture(const ModelFolder& folder, const Json& settings,
                                                   std::filesystem::path own_template) {
  if (own_template.empty() && folder.Has(kTemplateInFolder))
    own_template = folder.PathOf(kTemplateInFolder);
  auto source =
      own_template.empty()
          ? folder.WithJson("config.json", [&](const auto&) { return ChooseBuiltIn(settings); })
          : std::make_shared<SourceText>(ReadConfigText(own_template), own_template);
  return std::make_shared<ConfigFile>(
      std::move(source),
      TemplateArguments{&settings, folder.PathOf("config.json"), BuiltInSource(kBlockLibrary)});
}

}  // namespace paddle_lite
