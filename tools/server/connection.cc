#include "tools/server/connection.h"

#include <atomic>
#include <boost/asio/post.hpp>
#include <utility>

namespace paddle_lite::server {

// Hands each call to the connection's thread.
class Connection::PostedReply : public Reply, public std::enable_shared_from_this<PostedReply> {
 public:
  explicit PostedReply(Connection& connection)
      : io_(connection.io_), connection_(connection.weak_from_this()) {}

  void Send(Response response) override {
    Post([response = std::move(response)](Connection& to) { to.Send(response); });
  }
  void SendEvent(std::string data, bool is_last) override {
    Post([data = std::move(data), is_last](Connection& to) { to.SendEvent(data, is_last); });
  }
  void Refuse(const HttpError& error) override {
    Post([error](Connection& to) { to.Refuse(error); });
  }
  bool is_abandoned() const override { return is_abandoned_; }
  void Abandon() { is_abandoned_ = true; }

 private:
  void Post(std::function<void(Connection&)> call) {
    boost::asio::post(io_, [self = shared_from_this(), call = std::move(call)] {
      const std::shared_ptr<Connection> connection = self->connection_.lock();
      if (connection && connection->reply_ == self) call(*connection);
    });
  }

  boost::asio::io_context& io_;
  std::weak_ptr<Connection> connection_;
  std::atomic<bool> is_abandoned_ = false;
};

Connection::Connection(boost::asio::io_context& io, boost::asio::ip::tcp::socket socket,
                       Service& service, const Limits& limits, OnClosed on_closed)
    : io_(io),
      socket_(std::move(socket)),
      deadline_(io),
      service_(service),
      limits_(limits),
      on_closed_(std::move(on_closed)) {}

void Connection::Start() {
  boost::system::error_code ignored;  // The next read fails too.
  std::ignore = socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
  AwaitRequest();
}

void Connection::TurnAway(const HttpError& error) {
  started_ = Clock::now();
  Refuse(error);
  Read();
}

void Connection::CloseWhenIdle() {
  keeps_alive_ = false;
  boost::system::error_code ignored;
  if (phase_ == Phase::kHead && bytes_received_ == 0 && socket_.available(ignored) == 0) Close();
}

void Connection::Close() {
  if (phase_ == Phase::kClosed) return;
  if (reply_) reply_->Abandon();
  if (is_answering()) EndRequest(kClientLeft);
  phase_ = Phase::kClosed;
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  deadline_.cancel();
  on_closed_(shared_from_this());
}

void Connection::AwaitRequest() {
  phase_ = Phase::kHead;
  parser_.emplace(limits_.body_bytes);
  head_ = {};
  started_ = Clock::now();
  bytes_received_ = std::ssize(input_);
  SetDeadline(limits_.client_seconds);
  Parse();
  has_input_ended_ ? OnInputEnded() : Read();
}

void Connection::Read() {
  // A client that sends further requests before it has its answer is made to wait.
  const bool is_far_ahead = !is_reading_request() && std::ssize(input_) > kMaxHeadBytes;
  if (is_reading_ || is_far_ahead || phase_ == Phase::kClosed) return;
  is_reading_ = true;
  const auto on_read = [this, self = shared_from_this()](auto error, size_t count) {
    is_reading_ = false;
    if (error) return OnInputEnded();
    if (phase_ != Phase::kDraining) input_.append(read_buffer_.data(), count);
    if (is_reading_request()) {
      if (bytes_received_ == 0) started_ = Clock::now();
      bytes_received_ += static_cast<int64_t>(count);
      Parse();
    }
    Read();
  };
  socket_.async_read_some(boost::asio::buffer(read_buffer_), on_read);
}

// TCP does not tell a client that has left from one that has only closed its sending side. So the
// latter gets an answer that is ready by now, but no work is done for it.
void Connection::OnInputEnded() {
  has_input_ended_ = true;
  boost::asio::post(io_, [this, self = shared_from_this()] {
    if (phase_ != Phase::kFlushing) Close();
  });
}

void Connection::Parse() {
  try {
    if (phase_ == Phase::kHead && parser_->ParseHead(input_)) {
      phase_ = Phase::kBody;
      head_ = parser_->head();
      keeps_alive_ = keeps_alive_ && parser_->keeps_alive();
      service_.Screen(head_);
      if (parser_->expects_continue()) Write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    if (phase_ == Phase::kBody && parser_->ParseBody(input_)) Dispatch();
  } catch (const std::exception&) {
    Refuse(CaughtError());
  }
}

void Connection::Dispatch() {
  phase_ = Phase::kAnswering;
  auto reply = std::make_shared<PostedReply>(*this);
  service_.Accept(head_, parser_->TakeBody(), reply);
  reply_ = std::move(reply);
}

std::string Connection::FormatHead(const Response& response, std::string_view framing) const {
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
      static_cast<int>(response.status), ReasonPhrase(response.status), response.content_type,
      framing, keeps_alive_ ? "" : "Connection: close\r\n");
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n";
}

void Connection::Send(const Response& response) {
  output_ += FormatHead(response, fmt::format("Content-Length: {}\r\n", response.body.size()));
  EndRequest(response.status);
  Write(head_.method == "HEAD" ? std::string_view() : response.body);
}

void Connection::SendEvent(const std::string& data, bool is_last) {
  const bool is_chunked = !parser_->is_http_1_0();  // Otherwise, closing ends the stream.
  if (std::exchange(phase_, Phase::kStreaming) == Phase::kAnswering) {
    // Without the header, nginx would hold the events back.
    output_ +=
        FormatHead({.content_type = "text/event-stream", .headers = {{"X-Accel-Buffering", "no"}}},
                   is_chunked ? "Transfer-Encoding: chunked\r\n" : "");
  }
  const std::string event = fmt::format("data: {}\n\n", data);
  if (is_last) EndRequest(kOk);
  Write(is_chunked
            ? fmt::format("{:x}\r\n{}\r\n{}", event.size(), event, is_last ? "0\r\n\r\n" : "")
            : event);
}

void Connection::Refuse(const HttpError& error) {
  // The rest of a request that was not read to its end would be taken for the next one.
  if (is_reading_request()) keeps_alive_ = false;
  const Response response = service_.DescribeError(head_, error);
  phase_ == Phase::kStreaming ? SendEvent(response.body, /*is_last=*/true) : Send(response);
}

void Connection::EndRequest(Status status) {
  if (std::exchange(reply_, nullptr)) service_.Release(head_);
  service_.Record(head_, status, std::chrono::duration<double>(Clock::now() - started_).count());
  phase_ = Phase::kFlushing;
  has_answered_ = true;
}

void Connection::Write(std::string_view bytes) {
  output_ += bytes;
  if (!writing_.empty()) return;
  writing_ = std::exchange(output_, {});
  written_ = 0;
  WriteSome();
}

void Connection::WriteSome() {
  if (!is_reading_request()) SetDeadline(limits_.client_seconds);
  const auto on_written = [this, self = shared_from_this()](auto error, size_t count) {
    if (error || phase_ == Phase::kClosed) return Close();
    written_ += count;
    if (written_ < writing_.size()) return WriteSome();
    std::string().swap(writing_);  // A large answer's memory is given back.
    output_.empty() ? OnFlushed() : Write({});
  };
  socket_.async_write_some(boost::asio::buffer(writing_) + written_, on_written);
}

void Connection::OnFlushed() {
  if (phase_ != Phase::kFlushing) return;
  if (keeps_alive_) return AwaitRequest();
  if (has_input_ended_) return Close();
  phase_ = Phase::kDraining;
  input_.clear();
  boost::system::error_code ignored;
  std::ignore = socket_.shutdown(boost::asio::socket_base::shutdown_send, ignored);
  SetDeadline(std::min(limits_.client_seconds, kDrainSeconds));
  Read();
}

void Connection::SetDeadline(double seconds) {
  deadline_.expires_after(
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds)));
  deadline_.async_wait([this, self = shared_from_this()](auto error) {
    // A wait that has already ended cannot be cancelled, so the deadline may have moved since.
    if (!error && deadline_.expiry() <= Clock::now()) OnDeadline();
  });
}

void Connection::OnDeadline() {
  if (is_answering() && writing_.empty()) return;  // It is the client that waits for us.
  if (!is_reading_request() || (bytes_received_ == 0 && has_answered_)) return Close();
  const double seconds_left = limits_.client_seconds +
                              static_cast<double>(bytes_received_) / kLeastBytesPerSecond -
                              std::chrono::duration<double>(Clock::now() - started_).count();
  if (seconds_left > 0) return SetDeadline(seconds_left);
  Refuse({kRequestTimeout,
          fmt::format("expected a whole request within {} seconds; see --client_timeout",
                      limits_.client_seconds)});
}

}  // namespace paddle_lite::server
