#include "tools/trainer/hub/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/check.h"

namespace paddle_lite::trainer::hub {
namespace {

constexpr int kMaxRedirects = 10;
constexpr long kConnectTimeoutSeconds = 10;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string PercentEncode(const std::string& text) {
  const CurlText encoded(curl_easy_escape(nullptr, text.c_str(), 0), curl_free);
  Require(encoded != nullptr, "cannot put {} in a URL", QuoteUntrusted(text));
  return encoded.get();
}

// "SCHEME://HOST:PORT"
std::string OriginOf(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  const bool parsed = curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    Require(parsed && curl_url_get(parts.get(), which, &text, CURLU_DEFAULT_PORT) == CURLUE_OK,
            "expected an HTTP address, got {}", QuoteUntrusted(url));
    return std::string(CurlText(text, curl_free).get());
  };
  return part(CURLUPART_SCHEME) + "://" + part(CURLUPART_HOST) + ":" + part(CURLUPART_PORT);
}

// An ETag is in quotes, and a proxy may have put "W/" in front.
std::string UnquoteEtag(std::string etag) {
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

std::optional<int64_t> ParseCount(const std::string& text) {
  int64_t count = 0;
  if (std::istringstream(text) >> count && count >= 0) return count;
  return std::nullopt;
}

}  // namespace

Client::Client(ModelId model, Settings settings)
    : model_(std::move(model)),
      settings_(std::move(settings)),
      curl_(curl_easy_init(), curl_easy_cleanup) {
  Require(curl_ != nullptr, "cannot start libcurl");
}

std::optional<FileMetadata> Client::Head(const std::string& revision, const std::string& file) {
  for (Backoff backoff(patience_seconds_);;) {
    try {
      return HeadOnce(revision, file);
    } catch (const TransientError& error) {
      if (!backoff.Wait(error)) throw;
    }
  }
}

std::optional<FileMetadata> Client::HeadOnce(const std::string& revision, const std::string& file) {
  FileMetadata metadata;
  std::string url = UrlOf(revision, file);
  // The hub describes a large file in its redirect to a CDN, whose own ETag is not a checksum.
  for (int redirects = 0;; ++redirects) {
    Require(redirects <= kMaxRedirects, "{}: the hub redirects more than {} times", file,
            kMaxRedirects);
    Send(url, 0, nullptr);
    if (metadata.commit.empty()) metadata.commit = Header("X-Repo-Commit");
    metadata.checksum = UnquoteEtag(Header("X-Linked-Etag"));
    metadata.bytes = ParseCount(Header("X-Linked-Size"));
    url = RedirectUrl();
    if (url.empty() || !metadata.checksum.empty()) break;
  }
  if (url.empty()) {
    if (Status() == 404) return std::nullopt;
    if (Status() != 200) FailWithStatus(file);
    if (metadata.checksum.empty()) metadata.checksum = UnquoteEtag(Header("ETag"));
    if (!metadata.bytes) metadata.bytes = ParseCount(Header("Content-Length"));
  }
  Require(
      IsHexDigest(metadata.commit, kSha1Digits),
      "{}: expected a commit hash in the reply's X-Repo-Commit, got {}; is {} a Hugging Face hub?",
      file, QuoteUntrusted(metadata.commit), OriginOf(settings_.endpoint));
  Require(
      IsHexDigest(metadata.checksum, kSha1Digits) || IsHexDigest(metadata.checksum, kSha256Digits),
      "{}: expected a SHA-1 or SHA-256 checksum in the reply's ETag, got {}", file,
      QuoteUntrusted(metadata.checksum));
  return metadata;
}

void Client::Get(const std::string& revision, const std::string& file, int64_t offset,
                 const Sink& sink) {
  std::string url = UrlOf(revision, file);
  for (int redirects = 0; !url.empty(); ++redirects) {
    Require(redirects <= kMaxRedirects, "{}: the hub redirects more than {} times", file,
            kMaxRedirects);
    Send(url, offset, &sink);
    url = RedirectUrl();
  }
  const bool nothing_left = offset > 0 && Status() == 416;
  if (Status() != 200 && Status() != 206 && !nothing_left) FailWithStatus(file);
}

std::string Client::UrlOf(const std::string& revision, const std::string& file) const {
  std::string url = fmt::format("{}/{}/resolve/{}", settings_.endpoint, model_.repository,
                                PercentEncode(revision));
  for (const std::filesystem::path& part : std::filesystem::path(file))
    url += '/' + PercentEncode(part);
  return url;
}

void Client::Send(const std::string& url, int64_t offset, const Sink* sink) {
  const std::string origin = OriginOf(url);
  CURL* curl = curl_.get();
  curl_easy_reset(curl);  // It clears the options, and with them the token, but keeps connections.
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR,
                   settings_.endpoint.starts_with("https") ? "https" : "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "paddle_trainer");
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectTimeoutSeconds);
  if (!settings_.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, settings_.ca_file.c_str());
  if (!settings_.token.empty() && origin == OriginOf(settings_.endpoint)) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings_.token.c_str());
  }
  if (sink == nullptr) {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, long{settings_.metadata_timeout_seconds});
  } else {
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Client::Receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{settings_.stall_timeout_seconds});
    if (offset > 0) curl_easy_setopt(curl, CURLOPT_RANGE, fmt::format("{}-", offset).c_str());
  }
  sink_ = sink;
  offset_ = offset;
  received_ = 0;
  const CURLcode result = curl_easy_perform(curl);
  if (sink_error_) std::rethrow_exception(std::exchange(sink_error_, nullptr));
  Require(result != CURLE_UNSUPPORTED_PROTOCOL,
          "the hub redirects to {}, which is not an HTTPS address", QuoteUntrusted(origin));
  if (result != CURLE_OK) {
    throw TransientError(fmt::format("the request to {} failed: {}", QuoteUntrusted(origin),
                                     curl_easy_strerror(result)));
  }
}

size_t Client::Receive(char* data, size_t size, size_t count, void* client) {
  Client& self = *static_cast<Client*>(client);
  const std::string_view bytes(data, size * count);
  const int status = self.Status();
  if (status != 200 && status != 206) return bytes.size();  // The text of a redirect or an error.
  try {
    (*self.sink_)((status == 206 ? self.offset_ : 0) + self.received_, bytes);
  } catch (...) {  // An exception must not pass through libcurl's C code.
    self.sink_error_ = std::current_exception();
    return 0;
  }
  self.received_ += std::ssize(bytes);
  return bytes.size();
}

void Client::FailWithStatus(const std::string& file) const {
  const int status = Status();
  // The hub answers 401 for a model that does not exist too, so as not to reveal private ones.
  Require(status != 401, "the hub answered 401 (unauthorized): {}",
          settings_.token.empty()
              ? "check the model's name; if it is private or gated, set HF_TOKEN to an access token"
              : "check the model's name, and that HF_TOKEN is a valid access token");
  Require(status != 403,
          "the hub answered 403 (forbidden) for {}: if the model is gated, accept its terms on its "
          "page, and set HF_TOKEN to a token that may read it",
          file);
  const std::string message = fmt::format("the hub answered {} for {}", status, file);
  if (status == 408 || status == 429 || status >= 500)
    throw TransientError(message, SecondsToWait());
  throw Error(message);
}

int Client::Status() const {
  long status = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string Client::Header(const char* name) const {
  curl_header* header = nullptr;
  const CURLHcode result = curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &header);
  return result == CURLHE_OK ? header->value : "";
}

double Client::SecondsToWait() const {
  // The hub writes `"resolvers";r=0;t=55` when no request is left for 55 seconds.
  const std::string limit = Header("RateLimit");
  if (const size_t at = limit.find("t=", limit.find(';'));
      Status() == 429 && at != std::string::npos) {
    if (const auto seconds = ParseCount(limit.substr(at + 2)))
      return static_cast<double>(*seconds) + 1;
  }
  if (Header("Retry-After").empty()) return 1;
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &seconds);
  return static_cast<double>(std::max<curl_off_t>(seconds, 0));
}

std::string Client::RedirectUrl() const {
  const char* url = nullptr;
  curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &url);
  return url == nullptr ? "" : url;
}

}  // namespace paddle_lite::trainer::hub
