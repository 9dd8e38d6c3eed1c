// Turns a config with parameters, blocks and repeats into plain prototxt. docs/config.md describes
// the language.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "paddle_lite/config/source_text.h"

namespace paddle_lite {

// A layer of this type is replaced by a published model, after the blocks have been expanded.
inline constexpr std::string_view kPretrainedType = "pretrained";

// What a published model's architecture is filled from. An ordinary config has none of it.
struct TemplateArguments {
  // A JSON object, whose members replace the defaults of the top-level parameters.
  const nlohmann::json* values = nullptr;
  std::string values_origin;                  // The file that errors name for them.
  std::shared_ptr<const SourceText> library;  // Blocks that the config may use besides its own.
};

// Where one line of the expanded text came from.
struct ExpandedLine {
  SourcePlace name;
  SourcePlace value;
  SourcePlace block_use;  // The model's layer that uses the block, if the line is from a block.

  // An error at `column` of the expanded `line`, worded with the places in the original text.
  std::string Describe(std::string_view line, int column, std::string_view message) const;
};

struct Expansion {
  std::string text;  // It has one option on each line.
  std::vector<ExpandedLine> lines;
};

// The result points to `source` and to the library, which must outlive it.
Expansion ExpandBlocks(const SourceText& source, const TemplateArguments& arguments);

}  // namespace paddle_lite
