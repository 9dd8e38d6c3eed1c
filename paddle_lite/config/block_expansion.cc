#include "paddle_lite/config/block_expansion.h"

#include <algorithm>
#include <set>

#include "layers/layer.h"
#include "paddle_lite/config/field_reader.h"
#include "paddle_lite/io/limits.h"

namespace paddle_lite {
namespace {

// The name that a block's layers use for its input, unless the block names its inputs itself.
constexpr const char* kDefaultBlockInput = "input";

// The layers of the model, or of one use of a block.
struct LayerScope {
  std::string prefix;  // Goes in front of their names: "stage1."
  std::set<std::string> names;
  std::map<std::string, PlacedString> inputs;
  // Options of the layer that uses the block, which pass to the block's own layers.
  std::map<std::string, ConfigValue> inherited;
  std::string shared_prefix;  // Of the use whose parameters this one shares.
  SourcePlace block_use;
  int depth = 0;

  // A name that is not the block's own is left as it is, and so means a layer of the model.
  PlacedString Resolve(const std::string& name, const SourcePlace& place) const {
    if (const auto input = inputs.find(name); input != inputs.end()) return input->second;
    for (size_t end = name.size(); end != std::string::npos && end > 0;
         end = name.rfind('.', end - 1)) {
      if (names.contains(name.substr(0, end))) return {prefix + name, place};
    }
    return {name, place};
  }
};

// One layer as it was written, or one of the copies that its `repeat` makes.
struct LayerUse {
  const SyntaxField* written;
  const LayerScope& scope;
  std::string name;         // Without the scope's prefix.
  std::string copy_suffix;  // ".3" for the fourth copy.
  std::vector<PlacedString> inputs;
};

class BlockExpander {
 public:
  explicit BlockExpander(const TemplateArguments& arguments) : arguments_(arguments) {}

  Expansion Run(const SourceText& source) {
    const std::vector<SyntaxField> library =
        arguments_.library ? ParseSyntax(*arguments_.library) : std::vector<SyntaxField>();
    const std::vector<SyntaxField> file = ParseSyntax(source);
    for (const SyntaxField& field : file) {
      if (field.name == "parameter") DefineTopLevelParameter(field);
    }
    const FieldList fields = reader_.TakeBranches(file, top_level_);
    for (const SyntaxField* field : fields) {
      if (field->name != "block") continue;
      const std::string name = reader_.NameOf(*field, top_level_);
      RequireAt(std::ranges::count(built_in_types_, name) == 0, field->place,
                "\"{}\" is a layer type already; give the block another name", name);
      RequireAt(blocks_.emplace(name, field).second, field->place,
                "duplicate name: an earlier block is also called \"{}\"", name);
    }
    for (const SyntaxField& block : library)
      blocks_.emplace(reader_.NameOf(block, top_level_), &block);

    const LayerScope model;
    for (const SyntaxField* field : fields) {
      if (field->name != "block" && field->name != "parameter")
        WriteField(*field, top_level_, model, /*holds_layers=*/field->name == "model");
    }
    return std::move(result_);
  }

 private:
  void DefineTopLevelParameter(const SyntaxField& parameter) {
    const auto blame = [&](std::string_view message) {
      return arguments_.values == nullptr
                 ? parameter.place.Describe(message)
                 : fmt::format("{}: {}", arguments_.values_origin, message);
    };
    const std::string name = reader_.NameOf(parameter, top_level_);
    const ConfigValue* given = nullptr;
    if (arguments_.values != nullptr && arguments_.values->contains(name))
      given = &arguments_.values->at(name);
    if (given != nullptr && given->is_null()) given = nullptr;
    if (given != nullptr && (given->is_object() ||
                             std::any_of(given->begin(), given->end(), [](const ConfigValue& item) {
                               return item.is_structured();
                             }))) {
      throw Error(blame(fmt::format("expected a plain value or list for \"{}\"", name)));
    }
    reader_.DefineParameter(parameter, given, blame, top_level_);
  }

  void WriteLine(std::string_view line, const SourcePlace& name, const SourcePlace& value,
                 const LayerScope& scope) {
    result_.text.append(line) += '\n';
    result_.lines.push_back({name, value, scope.block_use});
    RequireAt(
        std::ssize(result_.text) <= kMaxConfigBytes && std::ssize(result_.lines) <= kMaxConfigLines,
        scope.block_use.source != nullptr ? scope.block_use : name,
        "with its blocks and repeats written out, a config may have at most {} bytes and {} "
        "options",
        kMaxConfigBytes, kMaxConfigLines);
  }

  void WriteValue(std::string_view name, const ConfigValue& value, const SourcePlace& place,
                  const LayerScope& scope) {
    WriteLine(fmt::format("{}: {}", name, ToPrototxt(value)), place, place, scope);
  }

  void WriteField(const SyntaxField& field, const ParameterScope& values, const LayerScope& scope,
                  bool holds_layers = false) {
    if (field.kind == SyntaxField::Kind::kMessage) {
      WriteLine(field.name + " {", field.place, field.place, scope);
      for (const SyntaxField* inner : reader_.TakeBranches(field.fields, values)) {
        holds_layers && inner->name == "layer" ? WriteLayer(*inner, values, scope)
                                               : WriteField(*inner, values, scope);
      }
      return WriteLine("}", field.place, field.place, scope);
    }
    for (const SyntaxValue& value : field.values) {
      const auto write = [&](std::string_view text) {
        WriteLine(fmt::format("{}: {}", field.name, text), field.place, value.place, scope);
      };
      if (value.is_expression) {
        // Iterating gives a list's items, a scalar itself, and nothing for null.
        const ConfigValue result = reader_.ValueOf(value, values);
        for (const ConfigValue& item : result.is_object() ? ConfigValue::array({result}) : result)
          write(ToPrototxt(item));
      } else {
        std::string literal;
        for (const SyntaxToken& token : value.tokens) literal += token.text;
        write(literal);
      }
    }
  }

  // Gives a block's or a repeat's result the name that the user wrote. It takes no time or memory.
  void WriteAlias(const LayerUse& use, const std::string& result, const FieldList& options,
                  const ParameterScope& values) {
    const SourcePlace& place = use.written->place;
    WriteLine("layer {", place, place, use.scope);
    WriteValue("name", use.scope.prefix + use.name + use.copy_suffix, place, use.scope);
    WriteValue("type", "identity", place, use.scope);
    WriteValue("input", result, place, use.scope);
    for (const SyntaxField* option : options) WriteField(*option, values, use.scope);
    WriteLine("}", place, place, use.scope);
  }

  void WriteLayer(const SyntaxField& written, const ParameterScope& values,
                  const LayerScope& scope) {
    LayerUse use{&written, scope, reader_.NameOf(written, values)};
    ParameterScope with_index{&values};
    const auto repeat = std::ranges::find(written.fields, "repeat", &SyntaxField::name);
    if (repeat != written.fields.end()) with_index.values["index"] = 0;
    for (const auto& [name, place] :
         reader_.StringsOf(reader_.TakeBranches(written.fields, with_index), "input", with_index)) {
      use.inputs.push_back(scope.Resolve(name, place));
    }
    if (repeat == written.fields.end()) return WriteCopy(use, values);

    const ConfigValue count = reader_.ValueOf(*repeat, values);
    RequireAt(count.is_number_integer() && count >= 0 && count <= kMaxLayers, repeat->place,
              "repeat should be a whole number from 0 to {}", kMaxLayers);
    RequireAt(!use.inputs.empty(), repeat->place,
              "a repeated layer needs an input, since each copy reads the one before");
    for (int index = 0; index < count.get<int>(); ++index) {
      with_index.values["index"] = index;
      use.copy_suffix = fmt::format(".{}", index);
      WriteCopy(use, with_index);
      use.inputs[0].text = scope.prefix + use.name + use.copy_suffix;
    }
    use.copy_suffix = "";
    WriteAlias(use, use.inputs[0].text, {}, values);
  }

  void WriteCopy(const LayerUse& use, const ParameterScope& values) {
    FieldList options = reader_.TakeBranches(use.written->fields, values);
    const std::vector<PlacedString> types = reader_.StringsOf(options, "type", values);
    const std::vector<PlacedString> shares = reader_.StringsOf(options, "share", values);
    if (shares.size() > 1) throw Error(shares[1].place.Describe("\"share\" is given twice"));
    std::erase_if(options, [](const SyntaxField* field) {
      return field->name == "name" || field->name == "input" || field->name == "repeat" ||
             field->name == "share";
    });
    std::optional<PlacedString> share;
    if (!shares.empty()) {
      share = use.scope.Resolve(shares[0].text, shares[0].place);
      share->text += use.copy_suffix;
    }
    if (types.size() == 1 && blocks_.contains(types[0].text))
      return WriteBlock(use, types[0].text, share, options, values);

    // A misspelt block would otherwise be compared with the built-in types alone.
    if (types.size() == 1 && std::ranges::count(built_in_types_, types[0].text) == 0) {
      std::vector<std::string> known = built_in_types_;
      for (const auto& [name, block] : blocks_) known.push_back(name);
      throw Error(
          types[0].place.Describe(fmt::format("layer \"{}\": unknown type \"{}\"{}", use.name,
                                              types[0].text, Suggest(types[0].text, known))));
    }
    const LayerScope& scope = use.scope;
    const SourcePlace& place = use.written->place;
    WriteLine("layer {", place, place, scope);
    WriteValue("name", scope.prefix + use.name + use.copy_suffix, place, scope);
    for (const PlacedString& input : use.inputs)
      WriteValue("input", input.text, input.place, scope);
    if (share) WriteValue("share", share->text, share->place, scope);
    for (const SyntaxField* option : options) WriteField(*option, values, scope);
    // A layer that shares another's parameters takes their settings from that one.
    if (!share && (!scope.inherited.empty() || !scope.shared_prefix.empty())) {
      WriteValue("inherits_options", true, place, scope);
      if (!scope.shared_prefix.empty())
        WriteValue("share", scope.shared_prefix + use.name + use.copy_suffix, place, scope);
      for (const auto& [name, value] : scope.inherited) {
        if (FindField(options, name) == nullptr) WriteValue(name, value, place, scope);
      }
    }
    WriteLine("}", place, place, scope);
  }

  ParameterScope BindArguments(const SyntaxField& block, const LayerUse& use,
                               const SyntaxField* arguments, const ParameterScope& values) {
    const FieldList given =
        arguments == nullptr ? FieldList() : reader_.TakeBranches(arguments->fields, values);
    ParameterScope bound{&top_level_};
    std::vector<std::string> names;
    for (const SyntaxField& parameter : block.fields) {
      if (parameter.name == "parameter") names.push_back(reader_.NameOf(parameter, bound));
    }
    reader_.Charge(std::ssize(names) * std::ssize(given), block.place);
    RequireKnownFields(given, names, "parameter");
    for (const SyntaxField* argument : given) {
      RequireAt(FindField(given, argument->name) == argument, argument->place,
                "\"{}\" is given twice", argument->name);
    }
    for (const SyntaxField& parameter : block.fields) {
      if (parameter.name != "parameter") continue;
      const SyntaxField* argument = FindField(given, reader_.NameOf(parameter, bound));
      const ConfigValue value =
          argument == nullptr ? ConfigValue() : reader_.ValueOf(*argument, values);
      const auto blame = [&](std::string_view message) {
        return (argument == nullptr ? use.written : argument)
            ->place.Describe(fmt::format("layer \"{}\": {}", use.name, message));
      };
      reader_.DefineParameter(parameter, argument == nullptr ? nullptr : &value, blame, bound);
    }
    return bound;
  }

  // The scope of a block's layers, without their names yet.
  LayerScope EnterBlock(const LayerUse& use, const std::optional<PlacedString>& share,
                        const FieldList& options, const ParameterScope& values) {
    const LayerScope& outer = use.scope;
    const std::string name = use.name + use.copy_suffix;
    LayerScope scope{.prefix = outer.prefix + name + ".",
                     .inherited = outer.inherited,
                     .block_use = outer.depth == 0 ? use.written->place : outer.block_use,
                     .depth = outer.depth + 1};
    RequireAt(scope.depth <= kMaxNesting, use.written->place,
              "blocks may be nested at most {} deep; does this one use itself?", kMaxNesting);
    if (!outer.shared_prefix.empty()) scope.shared_prefix = outer.shared_prefix + name + ".";
    if (share) scope.shared_prefix = share->text + ".";
    for (const char* option : {"frozen", "learning_rate_scale"}) {
      if (const SyntaxField* field = FindField(options, option)) {
        scope.inherited[option] = reader_.ValueOf(*field, values);
        RequireAt(!scope.inherited[option].is_array(), field->place, "expected one value");
      }
    }
    return scope;
  }

  void WriteBlock(const LayerUse& use, const std::string& type,
                  const std::optional<PlacedString>& share, FieldList options,
                  const ParameterScope& values) {
    const SyntaxField& block = *blocks_.at(type);
    for (const SyntaxField* option : options) {
      RequireAt(
          option->name == type ? option->kind == SyntaxField::Kind::kMessage
                               : kOptionsOfBlockUse.contains(option->name),
          option->place,
          "layer \"{}\": \"{}\" does not apply to a block; its parameters go inside `{} {{ }}`",
          use.name, option->name, type);
      RequireAt(FindField(options, option->name) == option, option->place, "\"{}\" is given twice",
                option->name);
    }
    const ParameterScope bound = BindArguments(block, use, FindField(options, type), values);
    LayerScope scope = EnterBlock(use, share, options, values);
    FieldList layers = reader_.TakeBranches(block.fields, bound);
    RequireKnownFields(layers, {"name", "input", "parameter", "layer"}, "option");

    std::vector<PlacedString> inputs = reader_.StringsOf(layers, "input", bound);
    if (inputs.empty()) inputs.push_back({kDefaultBlockInput});
    RequireAt(inputs.size() == use.inputs.size(), use.written->place,
              "layer \"{}\": block \"{}\" expects {} input{}, got {}", use.name, type,
              inputs.size(), inputs.size() == 1 ? "" : "s", use.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) scope.inputs[inputs[i].text] = use.inputs[i];

    std::erase_if(layers, [](const SyntaxField* field) { return field->name != "layer"; });
    RequireAt(!layers.empty(), block.place, "expected layers in block \"{}\"", type);
    for (const SyntaxField* layer : layers) {
      const std::string name = reader_.NameOf(*layer, bound);
      RequireAt(!scope.inputs.contains(name), layer->place,
                "\"{}\" is the name of an input of the block; rename the layer", name);
      scope.names.insert(name);
    }
    for (const SyntaxField* layer : layers) WriteLayer(*layer, bound, scope);

    std::erase_if(options, [](const SyntaxField* field) {
      return field->name != "activation" && field->name != "dropout";
    });
    WriteAlias(use, scope.prefix + reader_.NameOf(*layers.back(), bound), options, values);
  }

  static std::vector<std::string> BuiltInTypes() {
    std::vector<std::string> types = LayerRegistry::Get().Types();
    types.emplace_back(kPretrainedType);
    return types;
  }

  static inline const std::set<std::string> kOptionsOfBlockUse = {"type", "activation", "dropout",
                                                                  "frozen", "learning_rate_scale"};

  const TemplateArguments& arguments_;
  const std::vector<std::string> built_in_types_ = BuiltInTypes();
  ParameterScope top_level_;
  std::map<std::string, const SyntaxField*> blocks_;
  FieldReader reader_;
  Expansion result_;
};

}  // namespace

std::string ExpandedLine::Describe(std::string_view line, int column,
                                   std::string_view message) const {
  const bool is_in_value = static_cast<size_t>(column) > line.find(':');
  std::string text = (is_in_value ? value : name).Describe(message);
  if (block_use.source != nullptr)
    text += "\n  " + block_use.Describe("in the block that is used here");
  return text;
}

Expansion ExpandBlocks(const SourceText& source, const TemplateArguments& arguments) {
  return BlockExpander(arguments).Run(source);
}

}  // namespace paddle_lite
