#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "math/thread_pool.h"
#include "paddle_lite/batching/read_ahead.h"
#include "paddle_lite/data/encoders/encoder.h"

namespace paddle_lite {

// Decodes the images of several rows at once, on a pool of threads. The rows, and their errors,
// still come out in order.
class ImageDecoder {
 public:
  explicit ImageDecoder(int threads) : pool_(threads) {}

  // Drops the rows that have been read ahead.
  void Reset() {
    next_ = count_ = 0;
    is_at_end_ = false;
  }

  // `read` refills a sample, or returns false at the end. It calls Defer for each of its images.
  bool Next(Sample& sample, const std::function<bool(Sample&)>& read);
  // Leaves an image out of the sample that is being read. Its values will go in after the count at
  // index `count_at`. `place` is the row's, for messages.
  void Defer(const Encoder& encoder, const Fields& fields, size_t count_at, std::string place);

 private:
  struct Image {
    const Encoder* encoder;
    Fields fields;  // It points to the next two once the image is decoded.
    std::string value;
    std::filesystem::path folder;
    size_t count_at;
    std::string place;
  };

  struct Row {
    Sample sample;
    std::vector<Image> images;
    std::exception_ptr error;
  };

  void ReadGroup(const std::function<bool(Sample&)>& read);
  static void Decode(Image& image, Sample& sample);

  ThreadPool pool_;
  std::vector<Row> rows_;
  size_t count_ = 0;  // How many of the rows are in use.
  size_t next_ = 0;
  bool is_at_end_ = false;
};

}  // namespace paddle_lite
