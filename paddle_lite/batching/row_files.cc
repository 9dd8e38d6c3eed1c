#include "paddle_lite/batching/row_files.h"

namespace paddle_lite {

RowFiles::RowFiles(std::vector<std::filesystem::path> paths, ReadOptions options,
                   const std::vector<const Encoder*>& encoders, Notice notice)
    : paths_(std::move(paths)),
      options_(std::move(options)),
      notice_(notice ? std::move(notice) : [](const std::string&) {}) {
  for (const Encoder* encoder : encoders) {
    columns_.insert(columns_.end(), encoder->columns().begin(), encoder->columns().end());
    starts_.push_back(columns_.size());
  }
  if (IsImageInput(paths_.at(0))) images_.emplace(paths_, columns_, notice_);
}

void RowFiles::Rewind() {
  reader_ = nullptr;
  next_path_ = 0;
  row_ = -1;
}

void RowFiles::FailAtRow(std::string_view message) const {
  if (!images_) reader_->FailAtRow(message);
  const std::string& file = images_->files()[row_];
  Fail("{}{}", message.starts_with(file) ? "" : file + ": ", message);
}

bool RowFiles::Next(const OnIdle& on_idle) {
  if (images_) {
    if (row_ + 1 == std::ssize(images_->files())) return false;
    images_->ReadRow(++row_, fields_);
    return true;
  }
  while (!reader_ || !reader_->Next(fields_)) {
    if (reader_ && reader_->blank_rows() > 0) {
      notice_(fmt::format("{}: blank rows between the others are left out: {}", reader_->name(),
                          reader_->blank_rows()));
    }
    if (next_path_ == paths_.size()) return false;
    folder_ = paths_[next_path_].parent_path();
    reader_ = OpenRows(paths_[next_path_++], options_, columns_, notice_, on_idle);
  }
  ++row_;
  return true;
}

}  // namespace paddle_lite
