#pragma once

#include <memory>

namespace paddle_lite {

// Prepares the memory that results point into for the next results. It is reused unless the caller
// still has a result, which then keeps it.
template <typename Memory, typename... Arguments>
void ReuseOrReplace(std::shared_ptr<Memory>& memory, const Arguments&... arguments) {
  // The last result may have died on another thread. use_count() does not synchronise with that
  // thread, but destroying a copy of the pointer does.
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
  const std::shared_ptr<Memory> copy = memory;
  if (copy.use_count() != 2) memory = std::make_shared<Memory>(arguments...);
}

}  // namespace paddle_lite
