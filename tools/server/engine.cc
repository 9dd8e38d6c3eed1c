#include "tools/server/engine.h"

#include <algorithm>
#include <utility>

namespace paddle_lite::server {

Engine::Engine(const ServerOptions& options, MemoryBudget& memory, Metrics& metrics)
    : model_(options, memory, metrics), thread_([this] { Run(); }) {}

Engine::~Engine() {
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  lock.unlock();
  has_news_.notify_one();
  thread_.join();
}

void Engine::Submit(Work work, std::shared_ptr<Reply> reply, bool is_large) {
  std::unique_lock lock(mutex_);
  std::erase_if(submitted_, [](const Submission& each) { return each.reply->is_abandoned(); });
  submitted_.push_back({std::move(work), std::move(reply), is_large});
  lock.unlock();
  has_news_.notify_one();
}

void Engine::Run() {
  while (TakeSubmissions()) {
    StartSubmissions();
    model_.texts().Step();
    model_.rows().RunBatch();
  }
}

// Waits if there is nothing to do. Returns false if there never will be.
bool Engine::TakeSubmissions() {
  std::unique_lock lock(mutex_);
  if (is_idle() && submitted_.empty() && !has_large_ready_) {
    if (unstarted_.empty()) {
      has_news_.wait(lock, [this] { return is_stopping_ || !submitted_.empty(); });
      if (submitted_.empty()) return false;
    } else {
      has_news_.wait_for(lock, kMemoryPollInterval);
    }
  }
  unstarted_.splice(unstarted_.end(), submitted_);
  return true;
}

// Nothing runs while a request is encoded. So one large request starts at a time, and the running
// ones then get as long as that took.
void Engine::StartSubmissions() {
  const auto is_ready = [](const Submission& each) { return each.reply->memory.is_ready(); };
  unstarted_.remove_if([&](const Submission& each) {
    return each.reply->is_abandoned() || (!each.is_large && is_ready(each) && Start(each));
  });
  const auto large = std::ranges::find_if(
      unstarted_, [&](const Submission& each) { return each.is_large && is_ready(each); });
  has_large_ready_ = large != unstarted_.end();
  const Clock::time_point start = Clock::now();
  if (!has_large_ready_ || (start < next_large_turn_ && !is_idle())) return;
  if (Start(*large)) unstarted_.erase(large);
  const Clock::time_point end = Clock::now();
  next_large_turn_ = end + (end - start);
}

bool Engine::Start(const Submission& submission) {
  Reply& reply = *submission.reply;
  try {
    submission.work(model_, submission.reply);
    if (reply.memory.is_deferred()) return false;
  } catch (const std::exception&) {
    reply.RefuseCaught();
  }
  reply.memory.body.reset();
  return true;
}

}  // namespace paddle_lite::server
