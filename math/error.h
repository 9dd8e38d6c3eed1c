#pragma once

#include <stdexcept>

namespace paddle_lite {

// The exception that the library throws. The message says where the problem is, what was expected
// and what was found.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An error whose message already begins with the layer's name and position, so callers add none.
class PlacedError : public Error {
 public:
  using Error::Error;
};

}  // namespace paddle_lite
