#include "math/backend.h"

#include <array>

#include "base/check.h"
#include "math/shape.h"

namespace paddle_lite {

std::string DescribeOutOfMemory(int64_t bytes, std::string_view where) {
  return fmt::format("out of memory: asked for {} bytes ({:.1f} GiB) {}", bytes,
                     static_cast<double>(bytes) / (1 << 30), where);
}

OwnedMatrix Backend::NewMatrix(int64_t rows, int64_t cols, DType dtype) {
  const Memory memory = Allocate(ElementCount(std::array{rows, cols}) * SizeOf(dtype));
  return {memory, Matrix(memory.get(), rows, cols, dtype, device())};
}

void Backend::Upload(std::span<const std::byte> from, const Matrix& to) {
  CheckTransfer(to, from.size());
  if (!from.empty()) CopyFromHost(from, to.data());
}

void Backend::Download(const Matrix& from, std::span<std::byte> to) {
  CheckTransfer(from, to.size());
  if (!to.empty()) CopyToHost(from.data(), to);
}

void Backend::CheckTransfer(const Matrix& matrix, size_t host_bytes) const {
  if (matrix.device() == device() && matrix.contiguous() &&
      matrix.bytes() == static_cast<int64_t>(host_bytes)) {
    return;
  }
  Fail(
      "copy: expected a contiguous matrix of {} bytes on the {}, got {} with row stride {} on the "
      "{}",
      host_bytes, ToString(device()), ToString(matrix), matrix.stride(), ToString(matrix.device()));
}

}  // namespace paddle_lite
