#include "math/philox.h"

#include <xxhash.h>

namespace paddle_lite {

uint64_t RandomKey(uint64_t seed, std::string_view use) {
  return XXH64(use.data(), use.size(), seed);
}

}  // namespace paddle_lite
