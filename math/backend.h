#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "math/matrix.h"
#include "math/ops/attention.h"
#include "math/ops/batch_norm.h"
#include "math/ops/conv.h"
#include "math/ops/elementwise.h"
#include "math/ops/linear.h"
#include "math/ops/loss.h"
#include "math/ops/norm.h"
#include "math/ops/pool.h"
#include "math/ops/random.h"
#include "math/ops/recurrent.h"
#include "math/ops/retrieval.h"
#include "math/ops/steps.h"
#include "math/ops/table.h"
#include "math/ops/update.h"
#include "math/thread_pool.h"

namespace paddle_lite {

// A block of device memory. It may outlive the back end that allocated it.
using Memory = std::shared_ptr<std::byte>;

// Every Memory is aligned to this many bytes: a cache line, and the widest SIMD vector.
inline constexpr int64_t kAlignment = 64;

// The out-of-memory message of every back end. `where` is a phrase such as "on the CPU".
std::string DescribeOutOfMemory(int64_t bytes, std::string_view where);

// A matrix together with its memory.
struct OwnedMatrix {
  Memory memory;
  Matrix matrix;
};

// A series of operations that is run many times on the same matrices. A device may record it once
// (as a CUDA graph) and then replay it without calling `operations`.
class Replayable {
 public:
  virtual ~Replayable() = default;

  // `operations` may only call Backend::Run and Backend::SetPlace. It must not copy or wait.
  virtual void Run(const std::function<void()>& operations) { operations(); }
  // Drops the recording, because the next Run will have other operations or operands.
  virtual void Forget() {}
};

// Runs Matrix operations on one device, in the order they are given. A back end has its own scratch
// memory, so each calling thread needs its own back end. Several may read the same matrices.
class Backend {
 public:
  using Families =
      std::tuple<std::unique_ptr<op::BatchNormKernels>, std::unique_ptr<op::ConvKernels>,
                 std::unique_ptr<op::PoolKernels>, std::unique_ptr<op::ElementwiseKernels>,
                 std::unique_ptr<op::LinearKernels>, std::unique_ptr<op::LossKernels>,
                 std::unique_ptr<op::NormKernels>, std::unique_ptr<op::RandomKernels>,
                 std::unique_ptr<op::RetrievalKernels>, std::unique_ptr<op::TableKernels>,
                 std::unique_ptr<op::UpdateKernels>, std::unique_ptr<op::AttentionKernels>,
                 std::unique_ptr<op::RecurrentKernels>, std::unique_ptr<op::StepKernels>>;

  virtual ~Backend() = default;

  virtual Device device() const = 0;
  // The index of its GPU, or -1.
  virtual int card() const { return -1; }
  // Whether its matrix products round their operands to bfloat16.
  virtual bool multiplies_in_bf16() const { return false; }

  // Allocates uninitialised device memory. Throws, with the size asked for, if there is not enough.
  virtual Memory Allocate(int64_t bytes) = 0;
  OwnedMatrix NewMatrix(int64_t rows, int64_t cols, DType dtype = DType::kFloat32);
  // Allocates the host memory that is fastest to copy to and from this device (pinned, for a GPU).
  virtual Memory AllocateOnHost(int64_t bytes) { return Allocate(bytes); }

  // These copy between the host and a contiguous matrix of the same byte size. The host memory may
  // be reused as soon as the call returns.
  void Upload(std::span<const std::byte> from, const Matrix& to);
  void Download(const Matrix& from, std::span<std::byte> to);

  template <typename T>
  void Upload(const std::vector<T>& from, const Matrix& to) {
    Upload(std::as_bytes(std::span(from)), to);
  }

  template <typename T = float>
  std::vector<T> Download(const Matrix& from) {
    std::vector<T> values(from.size());
    Download(from, std::as_writable_bytes(std::span(values)));
    return values;
  }

  // Returns once every operation given so far has finished.
  virtual void Wait() = 0;

  // Names the layer that issues the next operations, for error messages. An asynchronous device
  // cannot throw from Run on bad data, so the next Wait or Download throws a PlacedError that
  // begins with `place`.
  virtual void SetPlace(const std::string& /*place*/) {}

  // Runs work on host memory, such as gathering a batch, on any threads that this back end has.
  // `body` gets ranges that cover `count` items. See ThreadPool::TasksFor for `cost`.
  virtual void SplitHostWork(int64_t count, int64_t /*cost*/,
                             const std::function<void(Range)>& body) {
    body({0, count});
  }

  // The result must not outlive this back end.
  virtual std::unique_ptr<Replayable> NewReplayable() { return std::make_unique<Replayable>(); }

  // Checks the operands' shapes, types and devices, then runs this device's kernel.
  template <typename Op>
  void Run(const Op& op) {
    op.Check(op::OperandCheck(typeid(Op), device()));
    KernelFor<Op>().Run(op);
  }

 protected:
  virtual const Families& families() const = 0;
  virtual void CopyFromHost(std::span<const std::byte> from, void* to) = 0;
  virtual void CopyToHost(const void* from, std::span<std::byte> to) = 0;

 private:
  template <typename Op, size_t kIndex = 0>
  Kernel<Op>& KernelFor() const {
    using Family = typename std::tuple_element_t<kIndex, Families>::element_type;
    if constexpr (std::is_base_of_v<Kernel<Op>, Family>) {
      return *std::get<kIndex>(families());
    } else {
      return KernelFor<Op, kIndex + 1>();
    }
  }

  void CheckTransfer(const Matrix& matrix, size_t host_bytes) const;
};

}  // namespace paddle_lite
