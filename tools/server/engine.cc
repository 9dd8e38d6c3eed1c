#include "tools/server/engine.h"

#include <utility>

namespace paddle_lite::server {

Engine::Engine(const ServerOptions& options, Metrics& metrics)
    : model_(options, metrics), thread_([this] { Run(); }) {}

Engine::~Engine() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  lock.unlock();
  has_news_.notify_one();
  thread_.join();
}

void Engine::Submit(Work work, std::shared_ptr<Reply> reply) {
  std::unique_lock lock(mutex_);
  std::erase_if(submitted_, [](const Submission& each) { return each.reply->is_abandoned(); });
  submitted_.push_back({std::move(work), std::move(reply)});
  lock.unlock();
  has_news_.notify_one();
}

void Engine::Run() {
  while (StartSubmissions()) {
    model_.rows().RunBatch();
    model_.texts().Step();
  }
}

// Waits if there is nothing to do. Returns false if there never will be.
bool Engine::StartSubmissions() {
  std::unique_lock lock(mutex_);
  if (model_.rows().is_idle() && model_.texts().is_idle()) {
    has_news_.wait(lock, [this] { return is_stopping_ || !submitted_.empty(); });
    if (submitted_.empty()) return false;
  }
  // The count is fixed first, so that a stream of new requests cannot starve the running ones.
  for (size_t left = submitted_.size(); left > 0; --left) {
    if (submitted_.empty() || !model_.rows().has_room()) break;
    const Submission next = std::move(submitted_.front());
    submitted_.pop_front();
    lock.unlock();
    try {
      if (!next.reply->is_abandoned()) next.work(model_, next.reply);
    } catch (const std::exception&) {
      next.reply->Refuse(CaughtError());
    }
    lock.lock();
  }
  return true;
}

}  // namespace paddle_lite::server
