#include "tools/server/access.h"

#include <algorithm>
#include <boost/asio/ip/address.hpp>
#include <boost/beast/core/string.hpp>

namespace paddle_lite::server {
namespace {

using boost::beast::iequals;

// "localhost" for "localhost:8080", and "::1" for "[::1]:8080".
std::string WithoutPort(const std::string& authority) {
  if (authority.starts_with('[')) return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.rfind(':'));
}

bool IsListed(const std::string& name, const std::vector<std::string>& hosts) {
  return std::ranges::any_of(hosts, [&](const std::string& host) { return iequals(host, name); });
}

bool IsLoopback(const std::string& name) {
  boost::system::error_code is_no_address;
  return iequals(name, "localhost") ||
         boost::asio::ip::make_address(name, is_no_address).is_loopback();
}

// It takes as long wherever the two differ, so its timing does not give the key away.
bool EqualInConstantTime(std::string_view given, std::string_view key) {
  size_t difference = given.size() ^ key.size();
  for (size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ key[i % key.size()]);
  return difference == 0;
}

}  // namespace

void CheckHost(const RequestHead& head, const std::vector<std::string>& allowed_hosts) {
  const std::string name = WithoutPort(head.host);
  // Browsers always name a host, so an HTTP/1.0 request without one is no danger.
  RequireOrRefuse(head.host.empty() || IsLoopback(name) || IsListed(name, allowed_hosts),
                  kForbidden,
                  "expected the Host localhost or a loopback address, got "
                  "\"{:.100}\"; --allowed_hosts adds others",
                  head.host);
}

void CheckOrigin(const RequestHead& head, const std::vector<std::string>& allowed_hosts) {
  if (head.origin.empty()) return;
  const std::string authority = head.origin.substr(head.origin.rfind('/') + 1);
  RequireOrRefuse(iequals(authority, head.host) || IsListed(WithoutPort(authority), allowed_hosts),
                  kForbidden,
                  "a page of another site, \"{:.100}\", may not call this "
                  "server; --allowed_hosts adds sites",
                  head.origin);
}

void CheckApiKey(const RequestHead& head, std::string_view api_key) {
  constexpr const char* kScheme = "Bearer ";
  const size_t key_start = std::string_view(kScheme).size();
  if (iequals(head.authorization.substr(0, key_start), kScheme) &&
      EqualInConstantTime(head.authorization.substr(key_start), api_key)) {
    return;
  }
  throw HttpError(kUnauthorized,
                  head.authorization.empty() ? "expected the header \"Authorization: Bearer KEY\""
                                             : "the API key is wrong",
                  "", "invalid_api_key");
}

}  // namespace paddle_lite::server
