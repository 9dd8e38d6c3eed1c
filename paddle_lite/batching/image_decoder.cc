#include "paddle_lite/batching/image_decoder.h"

#include <atomic>
#include <utility>

#include "paddle_lite/batching/row_files.h"

namespace paddle_lite {

bool ImageDecoder::Next(Sample& sample, const std::function<bool(Sample&)>& read) {
  if (next_ == count_ && !is_at_end_) ReadGroup(read);
  if (next_ == count_) return false;
  Row& row = rows_[next_++];
  if (row.error) std::rethrow_exception(row.error);
  std::swap(sample, row.sample);
  return true;
}

void ImageDecoder::Defer(const Encoder& encoder, const Fields& fields, size_t count_at,
                         std::string place) {
  rows_[count_].images.push_back(
      {&encoder, fields, fields.values[0], *fields.folder, count_at, std::move(place)});
}

void ImageDecoder::ReadGroup(const std::function<bool(Sample&)>& read) {
  constexpr size_t kRowsOfThread = 8;  // Enough to even out images of different sizes.
  rows_.resize(kRowsOfThread * pool_.threads());
  Reset();
  while (count_ < rows_.size() && !is_at_end_) {
    Row& row = rows_[count_];
    row.images.clear();
    row.error = nullptr;
    try {
      is_at_end_ = !read(row.sample);
    } catch (const Error&) {
      row.error = std::current_exception();
      is_at_end_ = true;
    }
    if (!is_at_end_ || row.error) ++count_;
  }
  std::atomic<size_t> untaken = 0;
  pool_.Run(pool_.threads(), [&](int /*task*/) {
    for (size_t i = untaken++; i < count_; i = untaken++) {
      Row& row = rows_[i];
      try {
        // The last image goes first, since putting one in moves those after it.
        for (; !row.images.empty(); row.images.pop_back()) Decode(row.images.back(), row.sample);
      } catch (const Error&) {
        row.error = std::current_exception();
      }
    }
  });
}

void ImageDecoder::Decode(Image& image, Sample& sample) {
  image.fields.values = {&image.value, 1};
  image.fields.folder = &image.folder;
  EncodingTally unused;
  Sample words;
  try {
    image.encoder->Encode(image.fields, unused, words);
  } catch (const Error& error) {
    FailAtPlace(image.place, error.what());
  }
  sample[image.count_at] = static_cast<int32_t>(words.size());
  sample.insert(sample.begin() + static_cast<int64_t>(image.count_at) + 1, words.begin(),
                words.end());
}

}  // namespace paddle_lite
