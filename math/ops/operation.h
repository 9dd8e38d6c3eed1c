// An operation is a struct of operands. It has a Check of those, and a kernel on each back end.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <typeinfo>

#include "math/matrix.h"

namespace paddle_lite {

// One back end's implementation of one operation. The operands are checked before it is called.
template <typename Op>
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void Run(const Op& op) = 0;
};

// Overrides the kernels of `Ops` with calls to `function`. Each level of inheritance overrides one.
template <typename Family, typename Function, typename... Ops>
struct FunctionKernels : Family {
  explicit FunctionKernels(const Function& run) : function(run) {}
  Function function;
};

template <typename Family, typename Function, typename Op, typename... Rest>
struct FunctionKernels<Family, Function, Op, Rest...> : FunctionKernels<Family, Function, Rest...> {
  using FunctionKernels<Family, Function, Rest...>::FunctionKernels;
  using FunctionKernels<Family, Function, Rest...>::Run;
  void Run(const Op& op) override { this->function(op); }
};

// A group of related operations that a back end implements in one file. A back end that leaves one
// out does not compile.
template <typename... Ops>
class KernelFamily : public Kernel<Ops>... {
 public:
  using Kernel<Ops>::Run...;

  // The family whose kernels all call run(op). Kernels that keep state derive from it instead.
  template <typename Function>
  static std::unique_ptr<KernelFamily> Of(const Function& run) {
    return std::make_unique<FunctionKernels<KernelFamily, Function, Ops...>>(run);
  }
};

namespace op {

// Checks one operation's operands, and throws messages such as "Add: b should be 2 x 3 float32, got
// ...".
class OperandCheck {
 public:
  OperandCheck(const std::type_info& operation, Device device)
      : operation_(operation), device_(device) {}

  Device device() const { return device_; }

  void Is(std::string_view name, const Matrix& matrix, int64_t rows, int64_t cols,
          DType dtype = DType::kFloat32) const {
    if (matrix.rows() != rows || matrix.cols() != cols || matrix.dtype() != dtype ||
        matrix.device() != device_) [[unlikely]] {
      FailOperand(name, matrix, Matrix(nullptr, rows, cols, dtype, device_));
    }
  }

  void IsAbsentOr(std::string_view name, const Matrix& matrix, int64_t rows, int64_t cols,
                  DType dtype = DType::kFloat32) const {
    if (matrix) Is(name, matrix, rows, cols, dtype);
  }

  // Checks the type and the device, and accepts any shape.
  void Holds(std::string_view name, const Matrix& matrix, DType dtype = DType::kFloat32) const {
    Is(name, matrix, matrix.rows(), matrix.cols(), dtype);
  }

  // Checks that `matrix` has the shape and type of `model`.
  void IsLike(std::string_view name, const Matrix& matrix, const Matrix& model) const {
    Is(name, matrix, model.rows(), model.cols(), model.dtype());
  }

  void IsAbsentOrLike(std::string_view name, const Matrix& matrix, const Matrix& model) const {
    if (matrix) IsLike(name, matrix, model);
  }

  void That(bool condition, std::string_view rule) const {
    if (!condition) [[unlikely]] {
      FailRule(rule);
    }
  }

 private:
  [[noreturn]] void FailOperand(std::string_view name, const Matrix& got,
                                const Matrix& expected) const;
  [[noreturn]] void FailRule(std::string_view rule) const;

  const std::type_info& operation_;
  Device device_;
};

}  // namespace op
}  // namespace paddle_lite
