// Runs a kernel's threads as coroutines, scheduled as unfairly as CUDA allows: a thread runs until
// it must wait for another, and a warp until all of it is at a barrier. Blocks, warps and lanes run
// in ascending or descending order at random. So a missing barrier reads stale or poisoned data.
//
// This file is built without AddressSanitizer, which would take each switch for a thrown exception.

#include <sanitizer/asan_interface.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "cuda/kernels/launch.cuh"
#include "math/thread_pool.h"
#include "tests/cuda/emulation/internal.h"

dim3 threadIdx, blockIdx, gridDim;

namespace paddle_lite::gpu {
Quad shared_memory[(48 << 10) / sizeof(Quad)];
}

namespace paddle_lite::emulation {

// The compiler's own setjmp saves three registers, where swapcontext makes a system call. These
// functions are weak so that callers assume nothing about the registers and memory they change.
using ResumePoint = std::array<void*, 5>;

// Clang would otherwise pop the stack frame that a jump comes back to.
[[gnu::weak]] void PreventTailCall() {}

[[gnu::weak]] void JumpTo(ResumePoint& point) { __builtin_longjmp(point.data(), 1); }

[[gnu::weak]] void Switch(ResumePoint& from, ResumePoint& to) {
  if (__builtin_setjmp(from.data()) == 0) JumpTo(to);
  PreventTailCall();
}

[[gnu::weak]] void SwitchToNew(ResumePoint& from, const ucontext_t& to) {
  if (__builtin_setjmp(from.data()) == 0) setcontext(&to);
  PreventTailCall();
}

namespace {

using gpu::kBlockThreads;
using gpu::kWarpThreads;

struct Thread {
  ResumePoint point;
  // Its arguments to MeetInWarp, and the result.
  unsigned mask;
  int source;
  uint64_t given;
  uint64_t received;
};

// Each mask has a bit per lane. A lane that is in none of the three has finished.
struct Warp {
  unsigned ready;
  unsigned meeting;
  unsigned at_barrier;
};

std::array<Thread, kBlockThreads> threads;
std::array<Warp, kBlockThreads / kWarpThreads> warps;
// The stacks are not a power of two apart, or their tops would all fall in one cache set.
alignas(64) std::array<std::array<char, (64 << 10) + 320>, kBlockThreads> stacks;
ResumePoint scheduler;
const std::function<void()>* kernel_body;
std::minstd_rand chance;

Warp& ThisWarp() { return warps[threadIdx.x / kWarpThreads]; }
unsigned ThisLaneBit() { return 1U << threadIdx.x % kWarpThreads; }

void Suspend() {
  ThisWarp().ready &= ~ThisLaneBit();
  Switch(threads[threadIdx.x].point, scheduler);
}

void ServeKernels() {
  for (;;) {
    Suspend();
    (*kernel_body)();
  }
}

void StartThreads() {
  for (threadIdx.x = 0; threadIdx.x < kBlockThreads; ++threadIdx.x) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stacks[threadIdx.x].data(), .ss_size = sizeof stacks[0]};
    context.uc_link = nullptr;
    makecontext(&context, ServeKernels, 0);
    SwitchToNew(scheduler, context);
  }
}

void RunWarp(unsigned number, bool upward) {
  Warp& warp = warps[number];
  while (warp.ready != 0) {
    const unsigned lane = upward ? std::countr_zero(warp.ready) : std::bit_width(warp.ready) - 1;
    threadIdx.x = number * kWarpThreads + lane;
    Switch(scheduler, threads[threadIdx.x].point);
  }
  Demand(warp.meeting == 0, "a thread that a shuffle's mask names never came to it");
}

void RunBlock(size_t shared_bytes) {
  std::memset(static_cast<void*>(gpu::shared_memory), 0xff, shared_bytes);
  const bool upward = chance() % 2 == 0;
  const auto all_have_at_barrier = [](unsigned lanes) {
    return std::ranges::all_of(warps, [=](const Warp& warp) { return warp.at_barrier == lanes; });
  };
  do {
    warps.fill({.ready = ~0U});
    for (unsigned i = 0; i < warps.size(); ++i) RunWarp(upward ? i : warps.size() - 1 - i, upward);
  } while (all_have_at_barrier(~0U));
  Demand(all_have_at_barrier(0), "only some threads of a block came to a barrier");
}

// Gives each thread of a completed shuffle or vote its result.
void Exchange(Thread* lanes, unsigned mask) {
  unsigned votes = 0;
  for (unsigned left = mask; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    Demand(lanes[lane].mask == mask, "threads came to a shuffle with different masks");
    if (lanes[lane].given != 0) votes |= 1U << lane;
  }
  for (unsigned left = mask; left != 0; left &= left - 1) {
    Thread& thread = lanes[std::countr_zero(left)];
    thread.received = thread.source == kAllLanes ? votes : lanes[thread.source].given;
  }
}

}  // namespace

uint64_t MeetInWarp(unsigned mask, uint64_t value, int source) {
  Demand((mask & ThisLaneBit()) != 0 && (source == kAllLanes || (mask >> source & 1) != 0),
         "a shuffle's mask leaves out its caller or its source");
  Thread& thread = threads[threadIdx.x];
  thread.mask = mask;
  thread.source = source;
  thread.given = value;
  Warp& warp = ThisWarp();
  warp.meeting |= ThisLaneBit();
  if ((warp.meeting & mask) == mask) {
    Exchange(&thread - threadIdx.x % kWarpThreads, mask);
    warp.meeting &= ~mask;
    warp.ready |= mask;
  } else {
    Suspend();
  }
  return thread.received;
}

void RunGrid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  Demand(config.gridDim.x > 0 && config.gridDim.x <= INT32_MAX &&
             config.blockDim.x == kBlockThreads &&
             config.gridDim.y * config.gridDim.z * config.blockDim.y * config.blockDim.z == 1 &&
             config.dynamicSmemBytes <= sizeof gpu::shared_memory,
         "a launch is invalid, or is not a row of blocks of kBlockThreads");
  static std::once_flag once;
  std::call_once(once, StartThreads);
  __asan_poison_memory_region(gpu::shared_memory, sizeof gpu::shared_memory);
  __asan_unpoison_memory_region(gpu::shared_memory, config.dynamicSmemBytes);
  kernel_body = &thread;
  gridDim = config.gridDim;
  const bool upward = chance() % 2 == 0;
  // A ThreadPool flushes subnormals to zero, as the real kernels do.
  ThreadPool(1).Run(1, [&](int) {
    for (unsigned i = 0; i < gridDim.x; ++i) {
      blockIdx.x = upward ? i : gridDim.x - 1 - i;
      RunBlock(config.dynamicSmemBytes);
    }
  });
}

}  // namespace paddle_lite::emulation

void __syncthreads() {
  using paddle_lite::emulation::ThisWarp;
  ThisWarp().at_barrier |= paddle_lite::emulation::ThisLaneBit();
  paddle_lite::emulation::Suspend();
}

int __syncthreads_or(int vote) {
  static bool any = false;
  any = any || vote != 0;
  __syncthreads();
  const bool result = any;
  __syncthreads();
  any = false;
  __syncthreads();
  return result ? 1 : 0;
}
