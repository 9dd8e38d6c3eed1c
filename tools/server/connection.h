#pragma once

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tools/server/http.h"
#include "tools/server/limits.h"
#include "tools/server/request_parser.h"

namespace paddle_lite::server {

// One client's socket. It answers requests one at a time, and goes on reading meanwhile, to see at
// once when the client leaves. Only the thread that runs its io_context may call it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using OnClosed = std::function<void(const std::shared_ptr<Connection>&)>;

  Connection(boost::asio::io_context& io, boost::asio::ip::tcp::socket socket, Service& service,
             const Limits& limits, OnClosed on_closed);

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
    kAnswering,
    kStreaming,
    kFlushing,  // The answer is complete, but the client has not read it all.
    // Closing a socket with unread input resets it, and the client may lose its answer. So input
    // is thrown away until the client closes its side.
    kDraining,
    kClosed,
  };

  void AwaitRequest();
  void Read();
  void OnInputEnded();
  void Parse();
  void Dispatch();

  void Send(const Response& response);
  void SendEvent(const std::string& data, bool is_last);
  void Refuse(const HttpError& error);
  std::string FormatHead(const Response& response, std::string_view framing) const;
  void EndRequest(Status status);
  void Write(std::string_view bytes);
  void WriteSome();
  void OnFlushed();

  void SetDeadline(double seconds);
  void OnDeadline();
  bool is_reading_request() const { return phase_ == Phase::kHead || phase_ == Phase::kBody; }
  bool is_answering() const { return phase_ == Phase::kAnswering || phase_ == Phase::kStreaming; }

  boost::asio::io_context& io_;
  boost::asio::ip::tcp::socket socket_;
  boost::asio::steady_timer deadline_;
  Service& service_;
  const Limits& limits_;
  OnClosed on_closed_;
  Phase phase_ = Phase::kHead;
  bool keeps_alive_ = true;
  bool has_answered_ = false;

  std::array<char, 16 << 10> read_buffer_;
  bool is_reading_ = false;
  bool has_input_ended_ = false;
  std::string input_;    // Read, but not parsed.
  std::string writing_;  // What the write in progress views.
  size_t written_ = 0;
  std::string output_;  // Waits for that write.

  // These describe the current request.
  std::optional<RequestParser> parser_;
  RequestHead head_;
  Clock::time_point started_;
  int64_t bytes_received_ = 0;
  std::shared_ptr<PostedReply> reply_;  // Set while the service has the request.
};

}  // namespace paddle_lite::server
