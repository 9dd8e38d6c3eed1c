#pragma once

#include <stdexcept>

namespace paddle_lite {

// What the library throws. The message names the place, what was expected and what came.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An error whose message already begins with its layer, so that none is added on its way out.
class PlacedError : public Error {
 public:
  using Error::Error;
};

}  // namespace paddle_lite
