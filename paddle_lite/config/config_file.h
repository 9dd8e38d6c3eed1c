#pragma once

#include <google/protobuf/text_format.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "layers/option_error.h"
#include "proto/trainer_config.pb.h"

namespace paddle_lite {

// A parsed config that remembers where each option stood, so that errors can point at it.
class ConfigFile : public std::enable_shared_from_this<ConfigFile> {
 public:
  ConfigFile(std::string text, std::filesystem::path origin);

  const TrainerConfig& proto() const { return proto_; }
  const std::filesystem::path& origin() const { return origin_; }

  // Throws "file:line:column: message" and the line itself. `option` is a path such as
  // "model.layer[2].input[1]"; if it is not in the file, the nearest block around it is shown.
  [[noreturn]] void FailAt(std::string_view option, std::string_view message) const;

  // Runs `body`, and places its errors within `block`, after `prefix`.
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

  Location Locate(std::string_view option) const;
  Location FindAfter(Location start, std::string_view word) const;
  [[noreturn]] void FailToParse(Location location, const std::string& message) const;
  [[noreturn]] void FailAt(Location location, std::string_view message) const;

  std::filesystem::path origin_;
  std::vector<std::string> lines_;  // Tabs expanded, as the parser counts columns.
  TrainerConfig proto_;
  google::protobuf::TextFormat::ParseInfoTree locations_;
};

// `layer "score" (add)`
std::string DescribeLayer(const LayerConfig& layer);

// Whether it is a loss whose second input is the right answer for its first.
bool ComparesWithTarget(const LayerConfig& layer);

// A field, or an extension by the last part of its name. Null if there is none.
const google::protobuf::FieldDescriptor* FindOption(const google::protobuf::Descriptor& block,
                                                    const std::string& name);

// The names of the fields that are set, extensions included.
std::vector<std::string> SetOptions(const google::protobuf::Message& message);

}  // namespace paddle_lite
