#pragma once

namespace paddle_lite {

// One back end's code for one operation. The operands were checked before it is called.
template <typename Op>
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void Run(const Op& op) = 0;
};

// Related operations, which a back end implements in one class. Leaving one out fails to compile.
template <typename... Ops>
class KernelFamily : public Kernel<Ops>... {};

}  // namespace paddle_lite
