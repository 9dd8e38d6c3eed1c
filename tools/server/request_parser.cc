#include "tools/server/request_parser.h"

#include <algorithm>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/check.h"
#include "tools/server/limits.h"

namespace paddle_lite::server {

namespace http = boost::beast::http;

struct RequestParser::State {
  std::string Field(http::field name) const { return std::string(parser.get()[name]); }

  http::request_parser<http::string_body> parser;
};

RequestParser::RequestParser(int64_t max_body_bytes)
    : max_body_bytes_(max_body_bytes), state_(std::make_unique<State>()) {
  state_->parser.header_limit(kMaxHeadBytes);
  state_->parser.body_limit(max_body_bytes);
}

RequestParser::~RequestParser() = default;

// Returns false if it needs more bytes.
bool RequestParser::ParseMore(std::string& bytes) {
  if (bytes.empty()) return false;
  boost::beast::error_code error;
  bytes.erase(0, state_->parser.put(boost::asio::buffer(bytes), error));
  // Beast has no limit of its own for the line before a chunk, or for the fields after the last.
  const bool is_stuck = error == http::error::need_more && std::ssize(bytes) > kMaxHeadBytes;
  RequireOrRefuse(error != http::error::header_limit && !is_stuck, kHeadersTooLarge,
                  "a request's headers may have at most {} bytes", kMaxHeadBytes);
  RequireOrRefuse(error != http::error::body_limit, kContentTooLarge,
                  "a request's body may have at most {} bytes; see --max_body_mb", max_body_bytes_);
  if (error && error != http::error::need_more)
    Fail("expected an HTTP/1.1 request without TLS, but found: {}", error.message());
  return !error;
}

bool RequestParser::ParseHead(std::string& bytes) {
  // Some clients end a body with a line break that its length does not count.
  if (!state_->parser.got_some()) bytes.erase(0, bytes.find_first_not_of("\r\n"));
  if (!ParseMore(bytes)) return false;
  const auto& request = state_->parser.get();
  const size_t hosts = request.count(http::field::host);
  Require(hosts == 1 || (hosts == 0 && is_http_1_0()), "expected one Host header, got {}", hosts);
  // A proxy in front could find the end of such a body elsewhere than we do.
  const std::string transfer = state_->Field(http::field::transfer_encoding);
  Require(transfer.empty() || (boost::beast::iequals(transfer, "chunked") &&
                               request.count(http::field::transfer_encoding) == 1),
          "expected the Transfer-Encoding \"chunked\" alone, got \"{:.60}\"", transfer);
  const std::string encoding = state_->Field(http::field::content_encoding);
  RequireOrRefuse(encoding.empty() || boost::beast::iequals(encoding, "identity"),
                  kUnsupportedMediaType, "expected a body that is not compressed, got \"{:.60}\"",
                  encoding);
  return true;
}

bool RequestParser::ParseBody(std::string& bytes) {
  state_->parser.eager(true);
  while (!state_->parser.is_done()) {
    if (!ParseMore(bytes)) return false;
  }
  return true;
}

RequestHead RequestParser::head() const {
  const auto& request = state_->parser.get();
  const std::string target(request.target());
  return {.method = std::string(request.method_string()),
          .path = target.substr(0, target.find('?')),
          .host = state_->Field(http::field::host),
          .origin = state_->Field(http::field::origin),
          .authorization = state_->Field(http::field::authorization)};
}

bool RequestParser::is_http_1_0() const { return state_->parser.get().version() == 10; }

bool RequestParser::keeps_alive() const { return !is_http_1_0() && state_->parser.keep_alive(); }

bool RequestParser::expects_continue() const {
  return boost::beast::iequals(state_->Field(http::field::expect), "100-continue");
}

std::optional<int64_t> RequestParser::body_bytes() const {
  if (state_->parser.chunked()) return std::nullopt;
  return static_cast<int64_t>(state_->parser.content_length().value_or(0));
}

std::string RequestParser::TakeBody() { return std::move(state_->parser.get().body()); }

std::string ReasonPhrase(Status status) {
  return std::string(http::obsolete_reason(http::int_to_status(status)));
}

}  // namespace paddle_lite::server
