#pragma once

#include <string>

namespace paddle_lite {

struct ParseProblem {
  std::string message;
  std::string word;  // The word that the error should point at, if the parser named one.
};

// Rewords one of protobuf's messages for someone who has never seen the schema. `before` is
// the line up to where the parser stopped.
ParseProblem ExplainParseError(const std::string& message, const std::string& before);

}  // namespace paddle_lite
