#pragma once

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tools/server/http.h"
#include "tools/server/limits.h"
#include "tools/server/request_parser.h"
#include "tools/server/router.h"

namespace paddle_lite::server {

// One client's socket. It answers requests one at a time, and goes on reading meanwhile, to see at
// once when the client leaves. Only the thread that runs its io_context may call it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using OnClosed = std::function<void(const std::shared_ptr<Connection>&)>;

  Connection(boost::asio::io_context& io, boost::asio::ip::tcp::socket socket, Router& router,
             const Limits& limits, MemoryBudget& memory, OnClosed on_closed);

  void Start();
  // In place of Start: sends the error without waiting for a request, and closes.
  void TurnAway(const HttpError& error);
  // Closes once the request that has begun, if there is one, is answered.
  void CloseWhenIdle();
  void Close();

 private:
  using Clock = std::chrono::steady_clock;
  class PostedReply;

  static constexpr double kDrainSeconds = 2;

  enum class Phase : uint8_t {
    kHead,
    kBody,
    kAwaitingMemory,  // For the body, which is not read meanwhile.
    kAnswering,
    kStreaming,
    kFlushing,  // The answer is complete, but the client has not read it all.
    // Closing a socket with unread input resets it, and the client may lose its answer. So input
    // is thrown away until the client closes its side.
    kDraining,
    kClosed,
  };

  // Wraps a handler: it keeps the connection alive, and closes it if the handler throws, as it does
  // when an allocation fails.
  template <typename Handler>
  auto Guarded(Handler handler);

  void AwaitRequest();
  void Read();
  void OnInputEnded();
  void Parse();
  // Returns false if the body has to wait for memory.
  bool ClaimBody();
  void Dispatch();

  void Send(Response response);
  void SendEvent(Event event);
  void Refuse(const HttpError& error);
  std::string FormatHead(const Response& response, std::string_view framing) const;
  void EndRequest(Status status);
  void Queue(std::string bytes);
  // Starts or goes on writing what is queued.
  void Flush();
  // Whether the client reads its answer so slowly that others go without memory.
  bool HoldsUpOthers() const;
  void OnFlushed();

  void SetDeadline(double seconds);
  void OnDeadline();
  bool is_reading_request() const { return phase_ == Phase::kHead || phase_ == Phase::kBody; }
  bool is_answering() const { return phase_ == Phase::kAnswering || phase_ == Phase::kStreaming; }

  boost::asio::io_context& io_;
  boost::asio::ip::tcp::socket socket_;
  boost::asio::steady_timer deadline_;
  Router& router_;
  const Limits& limits_;
  MemoryBudget& memory_;
  OnClosed on_closed_;
  Phase phase_ = Phase::kHead;
  bool keeps_alive_ = true;
  bool has_answered_ = false;

  std::array<char, 16 << 10> read_buffer_;
  bool is_reading_ = false;
  bool has_input_ended_ = false;
  std::string input_;               // Read, but not parsed.
  std::deque<std::string> output_;  // A large answer is moved here, and never copied.
  bool is_writing_ = false;
  size_t written_ = 0;  // Of the first of output_.

  // These describe the current request.
  std::optional<RequestParser> parser_;
  RequestHead head_;
  Clock::time_point started_;
  int64_t bytes_received_ = 0;
  std::unique_ptr<MemoryClaim> body_memory_;
  Clock::time_point paused_;            // When it began to wait for that.
  std::shared_ptr<PostedReply> reply_;  // Set while the router has the request.
  std::shared_ptr<Reply> flushing_;     // The same afterwards, for the memory of its answer.
  Clock::time_point answered_;
  int64_t bytes_flushed_ = 0;  // Since then.
};

}  // namespace paddle_lite::server
