// Data-parallel training, in which several processes (ranks) each take a share of every batch. The
// network all-reduces the gradients of parameters, so most layers need nothing from this file. It
// is for a layer whose output for one sample depends on other samples, such as batch norm.
#pragma once

#include <cstdint>

#include "math/matrix.h"

namespace paddle_lite {

// The position of a rank's rows within the whole batch.
struct RowPlace {
  int64_t first = 0;
  int64_t others = 0;  // The number of rows that the other ranks have.

  bool operator==(const RowPlace&) const = default;
};

// The collective operations, which the trainer implements. Every rank must make the same calls in
// the same order, on contiguous matrices.
class Peers {
 public:
  virtual ~Peers() = default;

  // True if the batch is so small that this rank got no sample. It then runs a copy of another
  // rank's sample, but adds nothing to any sum, and all its gradients are zero.
  virtual bool stands_in() const = 0;

  // Each of these is an all-reduce: it replaces floats or doubles by their sums over the ranks.
  virtual void Sum(const Matrix& values) = 0;
  virtual void SumGradient(const Matrix& gradient) = 0;
  // An all-gather: it fills `whole` with every rank's rows, in the batch's order.
  virtual void Gather(const Matrix& own, const Matrix& whole) = 0;
};

// What a context's ranks() returns. In a single process, its operations change nothing.
class RankView {
 public:
  // `peers` is null in a single process.
  RankView(Peers* peers, const RowPlace& place) : peers_(peers), place_(place) {}

  bool share_batch() const { return peers_ != nullptr; }
  bool stands_in() const { return share_batch() && peers_->stands_in(); }
  RowPlace place() const { return place_; }

  // For Forward: turns sums over this rank's rows into sums over the whole batch.
  void AllReduce(const Matrix& sums) const {
    if (share_batch()) peers_->Sum(sums);
  }
  // For Forward: returns the rows of the whole batch. `whole` is a buffer with `whole_batch` set.
  Matrix AllGather(const Matrix& own, const Matrix& whole) const {
    if (share_batch()) peers_->Gather(own, whole);
    return Gathered(own, whole);
  }
  // For Backward: what AllGather returned, provided that its buffer was kept.
  Matrix Gathered(const Matrix& own, const Matrix& whole) const {
    return share_batch() ? whole : own;
  }
  // For Backward: sums the gradient of something that Forward all-reduced or all-gathered.
  void AllReduceGradient(const Matrix& gradient) const {
    if (share_batch()) peers_->SumGradient(gradient);
  }

 private:
  Peers* peers_;
  RowPlace place_;
};

}  // namespace paddle_lite
