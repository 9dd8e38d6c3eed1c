#pragma once

#include <stdexcept>
#include <string_view>

namespace paddle_lite {

// The exception that the library throws. The message says where the problem is, what was expected
// and what was found.
class Error : public std::runtime_error {
 public:
  // Messages quote users' data and are printed to terminals, so control characters are escaped. The
  // only line breaks that remain are those before an indented line.
  explicit Error(std::string_view message);
};

// An error whose message already begins with the layer's name and position, so callers add none.
class PlacedError : public Error {
 public:
  using Error::Error;
};

}  // namespace paddle_lite
