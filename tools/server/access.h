// Who may use the server.
#pragma once

#include <string>
#include <vector>

#include "tools/server/http.h"

namespace paddle_lite::server {

// Throws unless the Host header names this machine's loopback or one of `allowed_hosts`. A web page
// could otherwise point its own domain at 127.0.0.1, and read the answers (DNS rebinding).
void CheckHost(const RequestHead& head, const std::vector<std::string>& allowed_hosts);

// Throws if a browser sent the request for a page of another site.
void CheckOrigin(const RequestHead& head, const std::vector<std::string>& allowed_hosts);

// Throws unless the request has the key as a bearer token.
void CheckApiKey(const RequestHead& head, std::string_view api_key);

}  // namespace paddle_lite::server
