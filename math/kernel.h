#pragma once

namespace paddle_lite {

// One back end's implementation of one operation. The operands are checked before it is called.
template <typename Op>
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void Run(const Op& op) = 0;
};

// A group of related operations that a back end implements in one class. A back end that leaves one
// out does not compile.
template <typename... Ops>
class KernelFamily : public Kernel<Ops>... {};

}  // namespace paddle_lite
