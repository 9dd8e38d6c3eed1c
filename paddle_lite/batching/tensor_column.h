#pragma once

#include <span>
#include <string>
#include <vector>

#include "paddle_lite/data/batch.h"
#include "paddle_lite/data/encoders/image_format.h"
#include "paddle_lite/io/tensor.h"
#include "paddle_lite/network/graph.h"

namespace paddle_lite {

// One data layer's samples, in tensors from one file or several. They keep the files' dtype until
// a batch is made, so images take one byte per pixel.
class TensorColumn {
 public:
  struct Part {
    std::string file;
    Tensor values;
    std::optional<Tensor> lengths;  // For a sequence.
    float divisor = 1;
  };

  explicit TensorColumn(const Node& node) : node_(&node) {
    if (node.config->data().has_image()) image_.emplace(node.config->data());
  }

  // Whether samples of the tensor, along its first axis, have the layer's shape.
  bool Fits(const Tensor& tensor) const;
  // Checks the part's shape and every value.
  void Append(Part part, bool finite_only);

  const Node& node() const { return *node_; }
  bool has_parts() const { return !parts_.empty(); }
  const std::string& last_file() const { return parts_.back().part.file; }
  int64_t samples() const { return parts_.empty() ? 0 : parts_.back().end; }

  int64_t StepsOf(int64_t sample) const { return Locate(sample).rows; }
  // Sizes `to` for these samples.
  void MakeRoom(std::span<const int64_t> samples, Column& to) const;
  // Fills in a part of those samples. Threads may copy different parts at once.
  void CopySamples(std::span<const int64_t> samples, Range part, Column& to) const;

 private:
  struct Stored {
    Part part;
    std::vector<int64_t> offsets;  // For a sequence.
    int64_t end = 0;               // The number of samples up to and including this part's.
  };

  struct Place {
    const Part& part;
    int64_t first_row;
    int64_t rows;
  };

  Place Locate(int64_t sample) const;
  // Shuffling defeats the hardware prefetcher.
  void PrefetchSample(int64_t sample) const;
  std::vector<int64_t> ReadOffsets(const Part& part) const;
  void CheckValues(const Stored& stored, bool finite_only) const;

  const Node* node_;
  std::optional<ImageFormat> image_;
  std::vector<Stored> parts_;
};

}  // namespace paddle_lite
