#include "tools/trainer/hub/settings.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/check.h"
#include "tools/trainer/hub/names.h"

namespace paddle_lite::trainer::hub {
namespace {

// An empty variable counts as unset.
std::string Variable(const char* name, const std::string& fallback = "") {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

bool IsTrue(std::string value) {
  for (char& c : value) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return value == "1" || value == "true" || value == "yes" || value == "on";
}

int SecondsVariable(const char* name, int fallback) {
  constexpr double kOneDay = 24 * 3600;  // libcurl refuses a timeout of more than 24 days.
  const std::string text = Variable(name, std::to_string(fallback));
  double seconds = 0;
  Require(std::istringstream(text) >> seconds && seconds > 0,
          "{} should be a number of seconds above 0, got {}", name, QuoteUntrusted(text));
  return static_cast<int>(std::clamp(seconds, 1.0, kOneDay));
}

// A variable that is set in a Dockerfile or a .env file reaches us with its "~" unexpanded.
std::string ExpandHome(const std::string& path) {
  const std::string home = Variable("HOME");
  return !home.empty() && (path == "~" || path.starts_with("~/")) ? home + path.substr(1) : path;
}

std::string ReadToken(const std::string& hf_home) {
  // In huggingface_hub, this holds back the token of the environment as well as the saved one.
  if (IsTrue(Variable("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return "";
  std::string token;  // Reading one word keeps a line end out of the HTTP header.
  if (!(std::istringstream(Variable("HF_TOKEN", Variable("HUGGING_FACE_HUB_TOKEN"))) >> token))
    std::ifstream(ExpandHome(Variable("HF_TOKEN_PATH", hf_home + "/token"))) >> token;
  return token;
}

}  // namespace

Settings SettingsFromEnvironment() {
  const std::string hf_home =
      Variable("HF_HOME", Variable("XDG_CACHE_HOME", "~/.cache") + "/huggingface");
  const std::string cache =
      ExpandHome(Variable("HF_HUB_CACHE", Variable("HUGGINGFACE_HUB_CACHE", hf_home + "/hub")));
  Require(!cache.starts_with("~/"), "HOME is not set; set HF_HOME to a folder for downloads");
  std::string endpoint = Variable("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  Require(endpoint.starts_with("https://") || endpoint.starts_with("http://"),
          "HF_ENDPOINT should start with https:// or http://, got {}", QuoteUntrusted(endpoint));
  return {.endpoint = endpoint,
          .cache = cache,
          .offline = IsTrue(Variable("HF_HUB_OFFLINE", Variable("TRANSFORMERS_OFFLINE"))),
          .token = ReadToken(hf_home),
          .ca_file = Variable("SSL_CERT_FILE"),
          .metadata_timeout_seconds = SecondsVariable("HF_HUB_ETAG_TIMEOUT", 10),
          .stall_timeout_seconds = SecondsVariable("HF_HUB_DOWNLOAD_TIMEOUT", 30)};
}

}  // namespace paddle_lite::trainer::hub
