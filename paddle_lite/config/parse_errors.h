#pragma once

#include <string>

namespace paddle_lite {

struct ParseProblem {
  std::string message;
  std::string word;  // The one at fault, if the parser named it.
};

// Rewords one of protobuf's messages for someone who has never seen the schema.
ParseProblem ExplainParseError(const std::string& message);

}  // namespace paddle_lite
