#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace paddle_lite::trainer {

enum class CacheCheck : uint8_t {
  kQuick,  // Checks the cached files that are small, or were modified since their last check.
  kFull,   // Checks them all, and asks again for the files that are recorded as absent.
};

// Downloads the model `hf:ORG/NAME` or `hf:ORG/NAME@REVISION` from the Hugging Face Hub, and
// returns its folder. A revision is a branch, a tag or a full commit hash; the default is main. Any
// text that does not start with `hf:` is returned unchanged.
//
// The folder is a snapshot in huggingface_hub's cache, with the same layout and lock files, so each
// reuses the other's downloads and both may run at once. Only the files that we can use are
// fetched: the configs, the tokenizer, the safetensors weights (whole or sharded) and the modules
// of sentence-transformers, or else an adapter of peft. A model with only pytorch_model.bin is an
// error.
//
// Progress goes to standard error. An interrupted download resumes. Each download is checked
// against the hub's checksum: SHA-256 for a large file, Git's SHA-1 for a small one. A cached model
// costs one request, to see whether its revision has moved; if that request fails, or a newer
// commit cannot be fetched, the cached model is used, with a note.
//
//   HF_ENDPOINT              the hub, or a mirror of it; the default is https://huggingface.co
//   HF_HOME                  the default is $XDG_CACHE_HOME/huggingface or ~/.cache/huggingface
//   HF_HUB_CACHE             the cache; the default is $HF_HOME/hub
//   HF_HUB_OFFLINE           1, true, yes or on: use the cache, and make no request
//   HF_TOKEN                 for private and gated models; the default is the token that
//                            `hf auth login` saved. It is sent only to the scheme, host and port of
//                            HF_ENDPOINT, and never to another that a redirect names.
//   HF_HUB_DISABLE_IMPLICIT_TOKEN  send no token
//   HF_HUB_ETAG_TIMEOUT      the seconds to wait for a file's metadata; the default is 10
//   HF_HUB_DOWNLOAD_TIMEOUT  the seconds that a download may stall; the default is 30
//   SSL_CERT_FILE, https_proxy and no_proxy have their usual meanings. The older names
//   HUGGINGFACE_HUB_CACHE, HUGGING_FACE_HUB_TOKEN and TRANSFORMERS_OFFLINE count where the newer
//   ones are not set.
std::filesystem::path FetchModel(const std::string& model);

// The same, with a choice of how well the cached files are checked.
std::filesystem::path FetchAndCheckModel(const std::string& model, CacheCheck check);

// The entry point of the downloader's module: FetchModel for a name that starts with `hf:`.
extern "C" void PaddleTrainerFetchModel(const std::string& model, CacheCheck check,
                                        std::filesystem::path& folder);

}  // namespace paddle_lite::trainer
