#pragma once

#include <cstdint>

#include "math/matrix.h"

namespace paddle_lite {

// One layer's part of the paged KV cache. A page holds what all layers keep of kTokens consecutive
// steps of one sequence. Attention keeps keys and values, stored as the CPU's matrix product
// reads its right operand, so nothing is packed again at each step: for each head, the keys as
// [head_size, kTokens], and then the values as [kTokens, ValueStride(head_size)]. A
// convolution keeps its inputs, as [kTokens, cols].
struct KvPages {
  static constexpr int64_t kTokens = 64;

  // Int64, with a row for each sequence: the addresses of its pages, in order. Pages are aligned as
  // any Memory is.
  Matrix addresses;
  int64_t offset = 0;  // The number of floats in each page before this layer's part.

  // Rows of values are padded to whole cache lines.
  PADDLE_LITE_HOST_DEVICE static int64_t ValueStride(int64_t head_size) {
    return (head_size + 15) / 16 * 16;
  }
  PADDLE_LITE_HOST_DEVICE static int64_t FloatsPerHead(int64_t head_size) {
    return kTokens * (head_size + ValueStride(head_size));
  }

  // The functions below read the addresses in device memory, so only kernels may call them.

  // The first element of the key at `position`. Its others follow at a stride of kTokens.
  PADDLE_LITE_HOST_DEVICE float* Key(int64_t sequence, int64_t position, int64_t head,
                                     int64_t head_size) const {
    return Head(sequence, position, head, head_size) + position % kTokens;
  }
  PADDLE_LITE_HOST_DEVICE float* Value(int64_t sequence, int64_t position, int64_t head,
                                       int64_t head_size) const {
    return Head(sequence, position, head, head_size) + kTokens * head_size +
           position % kTokens * ValueStride(head_size);
  }
  PADDLE_LITE_HOST_DEVICE float* Head(int64_t sequence, int64_t position, int64_t head,
                                      int64_t head_size) const {
    return Page(sequence, position) + head * FloatsPerHead(head_size);
  }
  PADDLE_LITE_HOST_DEVICE float* Input(int64_t sequence, int64_t position, int64_t cols) const {
    return Page(sequence, position) + position % kTokens * cols;
  }
  PADDLE_LITE_HOST_DEVICE float* Page(int64_t sequence, int64_t position) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a matrix has no element type for pointers.
    return reinterpret_cast<float*>(addresses.Row<int64_t>(sequence)[position / kTokens]) + offset;
  }
};

}  // namespace paddle_lite
