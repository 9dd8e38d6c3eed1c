// The pointer from a public class to its implementation.
#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace paddle_lite {

// Wraps a smart pointer, so that using an object that was moved from throws an Error instead of
// following a null pointer.
template <typename Pointer>
class PimplPointer {
 public:
  // `owner` is the name of the public class, for the message.
  PimplPointer(const char* owner, Pointer pointer) : owner_(owner), pointer_(std::move(pointer)) {}

  const Pointer& checked() const {
    if (!pointer_) {
      throw Error(std::string("this ") + owner_ +
                  " has been moved from; use the one that it was moved to, or assign it a new one");
    }
    return pointer_;
  }

  auto& operator*() const { return *checked(); }
  auto* operator->() const { return checked().get(); }

 private:
  const char* owner_;
  Pointer pointer_;
};

}  // namespace paddle_lite
