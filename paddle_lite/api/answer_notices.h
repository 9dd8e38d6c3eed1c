// Collects the notices of a host that has no function for them, so that its answer can have them.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace paddle_lite {

// While one of these lives, it gets what its thread passes to Add. A model keeps its on_notice for
// good, and sessions on several threads may share the model, so that function can belong to none.
class AnswerNotices {
 public:
  AnswerNotices() : outer_(std::exchange(current_, this)) {}
  AnswerNotices(const AnswerNotices&) = delete;
  AnswerNotices& operator=(const AnswerNotices&) = delete;
  ~AnswerNotices() { current_ = outer_; }

  static void Add(const std::string& notice) {
    if (current_ != nullptr) current_->list_.push_back(notice);
  }

  const std::vector<std::string>& list() const { return list_; }

 private:
  static inline thread_local AnswerNotices* current_ = nullptr;

  AnswerNotices* outer_;
  std::vector<std::string> list_;
};

}  // namespace paddle_lite
