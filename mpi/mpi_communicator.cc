#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "mpi/all_reduce.h"
#include "mpi/all_to_all.h"
#include "mpi/communicator.h"

namespace paddle_lite {
namespace mpi {
namespace {

using Seconds = std::chrono::duration<double>;

// Waits within a step are short, so they spin. A longer wait means that another rank is reading or
// writing a file, so it sleeps between polls and frees the core.
constexpr Seconds kBusyWait{0.05};
constexpr Seconds kNap{100e-6};

// Calls `poll` until it returns true. Returns false if `limit` passes first.
template <typename Poll>
bool Await(Seconds limit, const Poll& poll) {
  for (const auto start = std::chrono::steady_clock::now(); !poll();) {
    const Seconds waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) return false;
    if (waited > kBusyWait) std::this_thread::sleep_for(kNap);
  }
  return true;
}

// Every operation is non-blocking and then polled, because MPI's blocking calls have no timeout.
class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(double timeout_seconds) : timeout_(timeout_seconds) {
    int was_started = 0;
    MPI_Initialized(&was_started);
    Require(was_started == 0, "cannot join a job: this process has already started MPI");
    int threading = 0;
    Check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading), "start");
    Check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "set its error handler");
    Check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "get this process's rank");
    Check(MPI_Comm_size(MPI_COMM_WORLD, &ranks_), "count the ranks");
    Check(MPI_Comm_dup(MPI_COMM_WORLD, &exit_), "duplicate its communicator");
    MPI_Comm neighbours = MPI_COMM_NULL;
    Check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours),
          "group the ranks by machine");
    Check(MPI_Allreduce(&rank_, &machine_, 1, MPI_INT, MPI_MIN, neighbours),
          "identify this machine");
  }

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  int machine() const override { return machine_; }
  int64_t bytes_sent() const override {
    return bytes_addressed_ + bytes_exchanged_ * (ranks_ - 1) / ranks_;
  }

  void Sum(const Matrix& values) override {
    NextSum().Start(values);
    bytes_exchanged_ += 2 * values.bytes();  // The reduce-scatter and the all-gather.
    PollUntil([this] { return sums_[sums_started_ - 1].Poll(); });
    --sums_started_;
  }

  void StartReduceScatter(const Matrix& values, std::span<const int64_t> starts) override {
    NextSum().StartReduceScatter(values, starts);
    bytes_exchanged_ += values.bytes();
  }

  void StartAllGather(const Matrix& values, std::span<const int64_t> starts) override {
    NextSum().StartAllGather(values, starts);
    bytes_exchanged_ += values.bytes();
  }

  void Advance() override { PollSums(); }

  void Finish() override {
    PollUntil([this] { return PollSums(); });
    sums_started_ = 0;
  }

  std::span<const Bytes> Exchange(std::span<const Bytes> messages) override {
    all_to_all_.Start(rank_, messages);
    for (int i = 0; i < ranks_; ++i) bytes_addressed_ += i == rank_ ? 0 : std::ssize(messages[i]);
    PollUntil([this] { return all_to_all_.Poll(); });
    return all_to_all_.received();
  }

  std::span<const Bytes> Gather(Bytes own) override {
    const int64_t own_size = std::ssize(own);
    sizes_.resize(ranks_);
    Check(MPI_Iallgather(&own_size, 1, MPI_INT64_T, sizes_.data(), 1, MPI_INT64_T, MPI_COMM_WORLD,
                         awaited_.Add()),
          "gather");
    FinishAwaited();

    counts_.clear();
    starts_.clear();
    int64_t total = 0;
    for (const int64_t size : sizes_) {
      counts_.push_back(static_cast<int>(size));
      starts_.push_back(static_cast<int>(total));
      total += size;
    }
    Require(total <= INT32_MAX,
            "the ranks can gather at most 2 GiB at once, got {} bytes; lower batch_size", total);
    if (total > std::ssize(gathered_)) gathered_.resize(total);
    if (total > 0) {
      Check(MPI_Iallgatherv(own.data(), counts_[rank_], MPI_BYTE, gathered_.data(), counts_.data(),
                            starts_.data(), MPI_BYTE, MPI_COMM_WORLD, awaited_.Add()),
            "gather");
      FinishAwaited();
    }
    bytes_exchanged_ += total + ranks_ * int64_t{sizeof own_size};

    parts_.clear();
    for (int i = 0; i < ranks_; ++i) parts_.emplace_back(gathered_.data() + starts_[i], counts_[i]);
    return parts_;
  }

  void Broadcast(std::span<std::byte> bytes) override {
    Check(MPI_Ibcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, MPI_COMM_WORLD,
                     awaited_.Add()),
          "broadcast");
    FinishAwaited();
    bytes_exchanged_ += std::ssize(bytes);
  }

  bool Leave(double seconds) override {
    // An operation interrupted by an error would keep writing to memory that has been freed.
    if (!awaited_.empty() || all_to_all_.is_running() ||
        std::ranges::any_of(sums_, &AllReduce::is_running))
      return false;
    try {
      Check(MPI_Ibarrier(exit_, awaited_.Add()), "leave");
      return Await(Seconds(seconds), [this] { return awaited_.Poll(); }) &&
             MPI_Finalize() == MPI_SUCCESS;
    } catch (const Error&) {
      return false;
    }
  }

 private:
  AllReduce& NextSum() {
    if (sums_started_ == std::ssize(sums_)) sums_.emplace_back(rank_, ranks_, sums_started_);
    return sums_[sums_started_++];
  }

  bool PollSums() {
    bool all_done = true;
    for (AllReduce& sum : sums_) all_done = sum.Poll() && all_done;
    return all_done;
  }

  void FinishAwaited() {
    PollUntil([this] { return awaited_.Poll(); });
  }

  template <typename Poll>
  void PollUntil(const Poll& poll) const {
    Require(Await(timeout_, poll),
            "waited {} seconds for the other ranks; one has hung or lost its network, or else "
            "needs a longer --rank_timeout",
            timeout_.count());
  }

  Seconds timeout_;
  int rank_ = 0;
  int ranks_ = 1;
  int machine_ = 0;
  // Failing ranks may be in different collectives, so the final barrier has its own communicator.
  MPI_Comm exit_ = MPI_COMM_NULL;
  Requests awaited_;
  std::vector<AllReduce> sums_;  // Reused from step to step, with their buffers.
  int sums_started_ = 0;
  AllToAll all_to_all_;
  int64_t bytes_exchanged_ = 0;  // In collectives, with each rank's own part counted too.
  int64_t bytes_addressed_ = 0;  // In messages for other ranks.

  std::vector<int64_t> sizes_;
  std::vector<int> counts_;
  std::vector<int> starts_;
  std::vector<std::byte> gathered_;
  std::vector<Bytes> parts_;
};

}  // namespace
}  // namespace mpi

Communicator* PaddleLiteNewCommunicator(double timeout_seconds) {
  return new mpi::MpiCommunicator(timeout_seconds);
}

}  // namespace paddle_lite
