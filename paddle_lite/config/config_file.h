#pragma once

#include <google/protobuf/text_format.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "layers/option_error.h"
#include "paddle_lite/config/block_expansion.h"
#include "paddle_lite/io/tensor.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// A parsed config, with its blocks and repeats written out. It remembers where the user wrote each
// option, so that errors can point at it.
class ConfigFile : public std::enable_shared_from_this<ConfigFile> {
 public:
  struct Overrides {
    std::shared_ptr<const ConfigFile> text;
    // From the index of a changed or added layer to its index in `text`.
    std::map<int, int> layers;
  };

  ConfigFile(std::string text, std::filesystem::path origin);
  ConfigFile(std::shared_ptr<const SourceText> source, const TemplateArguments& arguments);
  // An edited copy of `written`, whose layers keep their positions. An error in an appended layer
  // is shown at the written layer that `owners` lists for it, and one in an option that
  // `overrides` changed is shown there.
  ConfigFile(std::shared_ptr<const ConfigFile> written, TrainerConfig proto,
             std::vector<int> owners = {}, TensorMap published_tensors = {},
             Overrides overrides = {});

  const TrainerConfig& proto() const { return proto_; }
  const std::filesystem::path& origin() const { return source_->origin(); }
  // The weights and tokenizers that its `pretrained` layers start from, named as in a model file.
  const TensorMap& published_tensors() const { return published_tensors_; }

  // Throws "file:line:column: message" and the line itself. `option` is a path such as
  // "model.layer[2].input[1]"; if it is not in the file, the nearest block around it is shown.
  [[noreturn]] void FailAt(std::string_view option, std::string_view message) const;

  // Runs `body`. If it throws, the error gets the file position of the option at fault inside
  // `block`, and `prefix` in front of its message.
  template <typename Body>
  auto Within(const std::string& block, const std::string& prefix, const Body& body) const {
    try {
      return body();
    } catch (const OptionError& error) {
      FailAt(block + "." + error.option(), prefix + error.what());
    } catch (const Error& error) {
      FailAt(block, prefix + error.what());
    }
  }

 private:
  using Location = google::protobuf::TextFormat::ParseLocation;

  void CheckLayerCount() const;
  Location Locate(std::string_view option) const;
  // How many parts of the option's path are set in `proto_`.
  int CountPartsSet(std::string_view option) const;
  void FailIfOverridden(std::string_view option, std::string_view message) const;
  Location FindAfter(Location start, std::string_view word) const;
  [[noreturn]] void FailToParse(Location location, const std::string& message) const;
  [[noreturn]] void FailAt(Location location, std::string_view message) const;

  std::shared_ptr<const SourceText> source_;
  std::shared_ptr<const SourceText> library_;  // Kept alive for `expanded_lines_`.
  std::shared_ptr<const SourceText> parsed_;   // What protobuf read: `source_` or its expansion.
  std::vector<ExpandedLine> expanded_lines_;
  TrainerConfig proto_;
  google::protobuf::TextFormat::ParseInfoTree locations_;

  // Only an edited copy has these.
  std::shared_ptr<const ConfigFile> written_;
  std::vector<int> owners_;
  TensorMap published_tensors_;
  Overrides overrides_;
};

// The config with the options of `overrides` in place of its own; see ConfigOptions::overrides. An
// error in one of those options is shown in that text.
std::shared_ptr<const ConfigFile> WithOverrides(std::shared_ptr<const ConfigFile> config,
                                                const std::string& overrides);

// Reads no more of the file than is needed to tell that it is too large for a config.
std::string ReadConfigText(const std::filesystem::path& path);

// Names a layer in messages, as in `layer "score" (add)`.
std::string DescribeLayer(const LayerConfig& layer);

// Whether the layer is a loss whose first input is a prediction and whose second is the target.
bool ComparesWithTarget(const LayerConfig& layer);
// Whether such a loss also has a third input, which weighs its rows.
bool HasSampleWeights(const LayerConfig& layer);

// Finds a field by its name, or an extension by the last part of its name. Null if there is none.
const google::protobuf::FieldDescriptor* FindOption(const google::protobuf::Descriptor& block,
                                                    const std::string& name);

// The names of the fields that are set, extensions included.
std::vector<std::string> SetOptions(const google::protobuf::Message& message);

}  // namespace paddle_lite
