#include "tools/trainer/hub.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <optional>
#include <utility>

#include "base/error.h"
#include "tests/support/temp_folder.h"
#include "tests/tools/mock_hub.h"

namespace paddle_lite {
namespace {

// Serves the model org/name as the public hub does: weights through a redirect to another server.
class HubTest : public testing::Test, protected TempFolder {
 protected:
  using Files = std::map<std::string, std::string>;

  HubTest() {
    for (const char* name :
         {"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HUGGINGFACE_HUB_CACHE",
          "HUGGING_FACE_HUB_TOKEN", "TRANSFORMERS_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"})
      Set(name, "");
    Set("HF_ENDPOINT", hub.url() + "/");
    Set("HF_HOME", PathOf("home"));
    Set("no_proxy", "*");
  }

  ~HubTest() override {
    for (const auto& [name, value] : saved_variables) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

  void Set(const std::string& name, const std::string& value) {
    const char* before = std::getenv(name.c_str());
    saved_variables.emplace(name, before ? std::optional<std::string>(before) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  MockReply Serve(const MockRequest& request, bool from_cdn) const {
    const std::string prefix = "/org/name/resolve/";
    const std::string name = request.path.substr(request.path.find('/', prefix.size()) + 1);
    MockReply reply{404, {{"x-error-code", "EntryNotFound"}}};
    if (request.path.starts_with(prefix) && files.contains(name)) {
      const std::string& content = files.at(name);
      const std::string etag = '"' + HubChecksum(name, content) + '"';
      if (name.ends_with(".safetensors") && !from_cdn) {
        reply = {302,
                 {{"location", cdn.url() + request.path},
                  {"x-linked-etag", etag},
                  {"x-linked-size", std::to_string(content.size())}},
                 "Found"};
      } else {
        reply = {request.range_start > 0 ? 206 : 200,
                 {{"etag", from_cdn ? "\"not-a-checksum\"" : etag}},
                 content.substr(request.range_start)};
      }
      if (!from_cdn) reply.headers["x-repo-commit"] = commit;
    }
    if (const auto& change = from_cdn ? change_cdn_reply : change_hub_reply) change(request, reply);
    return reply;
  }

  // Leaves what was written to standard error in `notes`.
  std::filesystem::path Fetch(const std::string& model = "hf:org/name") {
    testing::internal::CaptureStderr();
    std::filesystem::path folder;
    error.clear();
    try {
      folder = trainer::FetchAndCheckModel(model, check);
    } catch (const Error& thrown) {
      error = thrown.what();
    }
    notes = testing::internal::GetCapturedStderr();
    return folder;
  }

  // The files of the fetched folder.
  Files Fetched(const std::string& model = "hf:org/name") {
    const std::filesystem::path folder = Fetch(model);
    EXPECT_EQ(error, "");
    Files found;
    if (folder.empty()) return found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file())
        found[entry.path().lexically_relative(folder)] = ReadWholeFile(entry.path());
    }
    return found;
  }

  void ExpectFailure(const std::string& text, const std::string& model = "hf:org/name") {
    Fetch(model);
    EXPECT_THAT(error, testing::HasSubstr(text)) << model;
  }

  std::string WeightsBlob() const {
    return repository + "/blobs/" + HubChecksum(".safetensors", files.at("model.safetensors"));
  }

  const std::string repository = "home/hub/models--org--name";
  std::string commit = std::string(40, 'a');
  Files files = {{"config.json", "hello\n"}, {"model.safetensors", "0123456789"}};
  std::function<void(const MockRequest&, MockReply&)> change_hub_reply;
  std::function<void(const MockRequest&, MockReply&)> change_cdn_reply;
  trainer::CacheCheck check = trainer::CacheCheck::kQuick;
  std::string error;
  std::string notes;
  std::map<std::string, std::optional<std::string>> saved_variables;
  MockServer cdn{[this](const MockRequest& request) { return Serve(request, true); }};
  MockServer hub{[this](const MockRequest& request) { return Serve(request, false); }};
};

TEST_F(HubTest, FetchesAChatTemplateAndAnAdapter) {
  files["chat_template.jinja"] = "template";
  EXPECT_EQ(Fetched(), files);
  commit = std::string(40, 'b');
  files = {{"adapter_config.json", "{}"}, {"adapter_model.safetensors", "matrices"}};
  EXPECT_EQ(Fetched(), files);
  Set("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(Fetched(), files);
}

TEST_F(HubTest, ReturnsAnyOtherNameUnchanged) {
  EXPECT_EQ(Fetch("runs/hf:model"), "runs/hf:model");
  EXPECT_TRUE(hub.TakeRequests().empty());
}

TEST_F(HubTest, WritesTheLayoutOfHuggingfaceHub) {
  files["model.safetensors"] = "abc";
  const std::filesystem::path folder = Fetch();
  ASSERT_EQ(folder, PathOf(repository + "/snapshots/" + commit)) << error;
  // As `git hash-object` and `sha256sum` print them.
  const std::string sha1 = "ce013625030ba8dba906f756967f9e9ca394464a";
  const std::string sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  EXPECT_EQ(std::filesystem::read_symlink(folder / "config.json"), "../../blobs/" + sha1);
  EXPECT_THAT(List(repository + "/blobs"), testing::ElementsAre(sha256, sha1));
  EXPECT_EQ(Read(repository + "/refs/main"), commit);
  EXPECT_THAT(List(repository), testing::ElementsAre(".no_exist", "blobs", "refs", "snapshots"));
  EXPECT_THAT(List(repository + "/.no_exist/" + commit), testing::Contains("modules.json"));
  EXPECT_THAT(List("home/hub/.locks/models--org--name"), testing::Contains(sha256 + ".lock"));
}

TEST_F(HubTest, FetchesOnlyTheFilesThatAreNeeded) {
  files.insert({{"tokenizer.json", "t"},
                {"added_tokens.json", ""},
                {"modules.json", R"([{"path": ""}, {"path": "1_Pooling"}, {"path": "2_Dense"}])"},
                {"1_Pooling/config.json", "p"},
                {"2_Dense/config.json", "d"},
                {"2_Dense/model.safetensors", "w"}});
  const Files needed = files;
  files.insert({{"vocab.txt", "v"}, {"pytorch_model.bin", "b"}, {"README.md", "r"}});
  EXPECT_EQ(Fetched(), needed);
}

TEST_F(HubTest, FetchesShardsAndAnOlderTokenizer) {
  files = {
      {"config.json", "{}"},
      {"vocab.json", "v"},
      {"merges.txt", "m"},
      {"model.safetensors.index.json",
       R"({"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "1.safetensors"}})"},
      {"1.safetensors", "one"},
      {"2.safetensors", "two"}};
  EXPECT_EQ(Fetched(), files);
  EXPECT_EQ(cdn.TakeRequests().size(), 2);
}

TEST_F(HubTest, ACachedModelCostsOneRequestAndANewCommitReusesItsBlobs) {
  Fetch();
  hub.TakeRequests();
  cdn.TakeRequests();
  EXPECT_EQ(Fetched(), files);
  EXPECT_EQ(hub.TakeRequests().size(), 1);

  commit = std::string(40, 'b');
  files["config.json"] = "changed";
  EXPECT_EQ(Fetched(), files);
  EXPECT_EQ(Read(repository + "/refs/main"), commit);
  EXPECT_TRUE(cdn.TakeRequests().empty());

  std::filesystem::remove(PathOf(WeightsBlob()));
  EXPECT_EQ(Fetched(), files);
}

TEST_F(HubTest, TakesARevisionAndAnotherCache) {
  Set("HOME", path());
  Set("HF_HUB_CACHE", "~/other");
  EXPECT_EQ(Fetched("hf:org/name@refs/pr/1"), files);
  EXPECT_EQ(hub.TakeRequests().at(0).path, "/org/name/resolve/refs%2Fpr%2F1/config.json");
  EXPECT_EQ(Read("other/models--org--name/refs/refs/pr/1"), commit);
  Set("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(Fetched("hf:org/name@" + commit), files);
}

TEST_F(HubTest, OfflineItUsesTheCacheAndMakesNoRequest) {
  Set("HF_HUB_OFFLINE", "True");
  ExpectFailure("hf:org/name: HF_HUB_OFFLINE is set; the model is not in the cache");
  Write(repository + "/refs/main", commit);
  Write(repository + "/snapshots/" + commit + "/config.json", files["config.json"]);
  ExpectFailure("model.safetensors is not in the cache");
  Write(repository + "/snapshots/" + commit + "/model.safetensors", files["model.safetensors"]);
  EXPECT_EQ(Fetched(), files);
  EXPECT_THAT(notes, testing::HasSubstr("whether the model has a modules.json"));
  EXPECT_TRUE(hub.TakeRequests().empty());
}

TEST_F(HubTest, ACachedModelWorksWhenTheHubIsDown) {
  Fetch();
  for (const int status : {0, 503}) {
    change_hub_reply = [=](const MockRequest&, MockReply& reply) {
      reply = {status, {{"retry-after", "0"}}};
    };
    EXPECT_EQ(Fetched(), files);
    EXPECT_THAT(notes, testing::MatchesRegex("Using the cached model, because [^\n]*\n"));
    ExpectFailure("the model is not in the cache", "hf:org/name@v2");
  }
}

TEST_F(HubTest, OutlastsABusyHubButNotForEver) {
  const auto busy_twice = [replies = 0](const MockRequest&, MockReply& reply) mutable {
    if (++replies % 3 != 0) reply = {replies % 3 == 1 ? 429 : 503, {{"retry-after", "0"}}};
  };
  change_hub_reply = busy_twice;
  EXPECT_EQ(Fetched(), files);
  std::filesystem::remove(PathOf(WeightsBlob()));
  change_hub_reply = nullptr;
  change_cdn_reply = busy_twice;
  EXPECT_EQ(Fetched(), files);

  change_hub_reply = [](const MockRequest&, MockReply& reply) {
    reply = {503, {{"retry-after", "0"}}};
  };
  hub.TakeRequests();
  ExpectFailure("the hub answered 503", "hf:org/name@v2");
  EXPECT_EQ(hub.TakeRequests().size(), 6);
}

TEST_F(HubTest, OutlastsABusyHubIfTheCacheHasOnlyAPartOfTheModel) {
  files["modules.json"] = "[]";
  const std::filesystem::path folder = Fetch();
  for (const char* lost : {"model.safetensors", "modules.json"}) {
    std::filesystem::remove(folder / lost);
    change_hub_reply = [is_busy = true](const MockRequest&, MockReply& reply) mutable {
      if (std::exchange(is_busy, false)) reply = {503, {{"retry-after", "0"}}};
    };
    EXPECT_EQ(Fetched(), files) << lost;
  }
}

TEST_F(HubTest, OutlastsAWaitThatTheHubHasRoundedDownToZero) {
  std::optional<std::chrono::steady_clock::time_point> end;
  change_hub_reply = [&](const MockRequest&, MockReply& reply) {
    const auto now = std::chrono::steady_clock::now();
    if (!end) end = now + std::chrono::milliseconds(250);
    if (now < *end) reply = {429, {{"retry-after", "0"}}};
  };
  EXPECT_EQ(Fetched(), files);
}

TEST_F(HubTest, WaitsAsLongAsTheHubAsksUnlessThatIsTooLong) {
  bool is_busy = true;
  change_cdn_reply = [&](const MockRequest&, MockReply& reply) {
    if (std::exchange(is_busy, false)) reply = {429, {{"ratelimit", R"("resolvers";r=0;t=0)"}}};
  };
  EXPECT_EQ(Fetched(), files);
  EXPECT_THAT(notes, testing::HasSubstr("Waiting 1 s, because the hub answered 429"));
  for (const auto& header : Files{{"ratelimit", R"("api";r=0;t=9000)"}, {"retry-after", "9000"}}) {
    change_hub_reply = [&](const MockRequest&, MockReply& reply) { reply = {429, {header}}; };
    hub.TakeRequests();
    ExpectFailure("the hub answered 429", "hf:org/name@v2");
    EXPECT_EQ(hub.TakeRequests().size(), 1);
  }
}

TEST_F(HubTest, RemembersOnlyAnAbsenceThatTheHubConfirms) {
  files["tokenizer.json"] = "t";
  bool is_mirror = false;
  change_hub_reply = [&](const MockRequest& request, MockReply& reply) {
    if (request.path.ends_with("tokenizer.json") || (is_mirror && reply.status == 404))
      reply = {404};
  };
  ExpectFailure("the 404 for tokenizer.json came from a proxy");
  ExpectFailure("the 404 for tokenizer.json came from a proxy");
  is_mirror = true;
  EXPECT_EQ(Fetched().size(), 2);
  change_hub_reply = nullptr;
  EXPECT_EQ(Fetched(), files);

  files["chat_template.jinja"] = "c";
  EXPECT_EQ(Fetched().size(), 3);
  check = trainer::CacheCheck::kFull;
  EXPECT_EQ(Fetched(), files);
}

TEST_F(HubTest, FallsBackOnACompleteCommitButNotOnOneThatLacksAFile) {
  const Files first = Fetched();
  const auto fail_downloads = [](const MockRequest& request, MockReply& reply) {
    if (request.method == "GET") reply = {503, {{"retry-after", "0"}}};
  };
  change_cdn_reply = fail_downloads;
  commit = std::string(40, 'b');
  files = {{"config.json", "newer"}, {"model.safetensors", "newer weights"}};
  EXPECT_EQ(Fetched(), first);
  EXPECT_THAT(notes, testing::HasSubstr("Using the cached model, because model.safetensors"));

  change_cdn_reply = nullptr;
  files["tokenizer_config.json"] = "t";
  check = trainer::CacheCheck::kFull;
  EXPECT_EQ(Fetched(), files);
  std::filesystem::remove(
      PathOf(repository + "/blobs/" + HubChecksum("tokenizer_config.json", "t")));
  change_hub_reply = fail_downloads;
  ExpectFailure("tokenizer_config.json: the hub answered 503");
}

TEST_F(HubTest, RepairsADamagedCacheOrNamesTheFile) {
  files["model.safetensors"].resize(2'000'000);
  const std::filesystem::path folder = Fetch();
  std::filesystem::resize_file(PathOf(WeightsBlob()), 1'500'000);
  std::filesystem::resize_file(folder / "config.json", 0);
  EXPECT_TRUE(Fetched() == files);
  EXPECT_THAT(notes, testing::HasSubstr("The cached model.safetensors is damaged"));

  // A fault of the disk leaves the file's time as it was.
  const auto time = last_write_time(folder / "model.safetensors");
  Write(WeightsBlob(), std::string(2'000'000, 'x'));
  last_write_time(folder / "model.safetensors", time - std::chrono::seconds(1));
  check = trainer::CacheCheck::kFull;
  Set("HF_HUB_OFFLINE", "1");
  ExpectFailure("model.safetensors is damaged in the cache");
  Set("HF_HUB_OFFLINE", "");
  EXPECT_TRUE(Fetched() == files);
}

TEST_F(HubTest, TakesOlderNamesOfModelsAndVariables) {
  change_hub_reply = [](const MockRequest& request, MockReply& reply) {
    if (request.path.starts_with("/name/")) reply = {307, {{"location", "/org" + request.path}}};
  };
  Set("HUGGINGFACE_HUB_CACHE", PathOf("older"));
  Set("HUGGING_FACE_HUB_TOKEN", "made_up");
  EXPECT_EQ(Fetched("hf:name"), files);
  EXPECT_EQ(Read("older/models--name/refs/main"), commit);
  EXPECT_EQ(hub.TakeRequests().at(0).authorization, "Bearer made_up");
  Set("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
  Fetch("hf:name");
  EXPECT_EQ(hub.TakeRequests().at(0).authorization, "");
  Set("TRANSFORMERS_OFFLINE", "1");
  EXPECT_EQ(Fetched("hf:name"), files);
  EXPECT_TRUE(hub.TakeRequests().empty());
}

TEST_F(HubTest, ExplainsRefusals) {
  ExpectFailure("404 (not found): there is no such model", "hf:org/misspelt");
  int status = 401;
  change_hub_reply = [&](const MockRequest&, MockReply& reply) { reply = {status}; };
  ExpectFailure(
      "401 (unauthorized): check the model's name; if it is private or gated, set HF_TOKEN");
  Set("HF_TOKEN", "expired");
  ExpectFailure("that HF_TOKEN is a valid access token");
  status = 403;
  ExpectFailure("403 (forbidden) for config.json: if the model is gated");
  status = 200;
  ExpectFailure("a Hugging Face hub?");
}

TEST_F(HubTest, SaysWhenAModelHasNoUsableWeights) {
  files.erase("model.safetensors");
  ExpectFailure("the model has no model.safetensors");
  commit = std::string(40, 'b');
  files["pytorch_model.bin"] = "pickle";
  ExpectFailure("pickle-only: it has pytorch_model.bin");
  EXPECT_EQ(List(repository + "/blobs").size(), 1);
}

TEST_F(HubTest, TheTokenGoesToTheHubAndNotAlongARedirect) {
  Write("home/token", "saved\n");
  Fetch("hf:org/misspelt");
  EXPECT_EQ(hub.TakeRequests().at(0).authorization, "Bearer saved");

  Set("HF_TOKEN", "made_up\r\n");
  EXPECT_EQ(Fetched(), files);
  const auto carries = [](const char* text) {
    return testing::AllOf(testing::Not(testing::IsEmpty()),
                          testing::Each(testing::Field(&MockRequest::authorization, text)));
  };
  EXPECT_THAT(hub.TakeRequests(), carries("Bearer made_up"));
  EXPECT_THAT(cdn.TakeRequests(), carries(""));
}

TEST_F(HubTest, FollowsARenamedModelButNoEndlessOrLocalRedirect) {
  std::string target;
  change_hub_reply = [&](const MockRequest& request, MockReply& reply) {
    if (!request.path.starts_with("/old/")) return;
    reply = {307, {{"location", target.empty() ? "/org" + request.path.substr(4) : target}}};
  };
  EXPECT_EQ(Fetched("hf:old/name"), files);
  target = "/old/name/resolve/v2/config.json";
  ExpectFailure("redirects more than 10 times", "hf:old/name@v2");
  target = "file://" + Write("local.json", "{}");
  ExpectFailure("expected an HTTP address", "hf:old/name@v2");
}

TEST_F(HubTest, ResumesAfterEachLostConnectionAndInALaterRun) {
  change_cdn_reply = [](const MockRequest& request, MockReply& reply) {
    reply.cut_after = request.range_start < 8 ? 2 : 0;
  };
  ExpectFailure("run the command again to resume");
  EXPECT_EQ(Read(WeightsBlob() + ".incomplete"), "01234567");
  change_cdn_reply = nullptr;
  cdn.TakeRequests();
  EXPECT_EQ(Fetched(), files);
  EXPECT_THAT(cdn.TakeRequests(),
              testing::ElementsAre(testing::Field(&MockRequest::range_start, 8)));
}

TEST_F(HubTest, StartsAgainIfThePartialFileIsWrongOrTheServerIgnoresRanges) {
  for (const char* partial : {"xyz", "far longer than the file", "0123456789"}) {
    Write(WeightsBlob() + ".incomplete", partial);
    EXPECT_EQ(Fetched(), files) << partial;
    std::filesystem::remove(PathOf(WeightsBlob()));
  }
  Write(WeightsBlob() + ".incomplete", "012");
  change_cdn_reply = [](const MockRequest&, MockReply& reply) { reply = {200, {}, "0123456789"}; };
  cdn.TakeRequests();
  EXPECT_EQ(Fetched(), files);
  EXPECT_EQ(cdn.TakeRequests().size(), 1);
}

TEST_F(HubTest, ADamagedFileNeverEntersTheCache) {
  const auto damage = [](const MockRequest&, MockReply& reply) {
    if (reply.status == 200) reply.body[0] ^= 1;
  };
  change_hub_reply = damage;
  ExpectFailure("config.json: the download is damaged");
  EXPECT_THAT(List(repository + "/blobs"), testing::IsEmpty());
  change_hub_reply = nullptr;
  change_cdn_reply = damage;
  ExpectFailure("model.safetensors: the download is damaged");
  EXPECT_EQ(List(repository + "/blobs").size(), 1);
  change_cdn_reply = [](const MockRequest&, MockReply& reply) { reply.body += "more"; };
  ExpectFailure("more than the 10 bytes that it announced");
}

TEST_F(HubTest, NoNameLeadsOutOfTheCache) {
  for (const char* model : {"hf:", "hf:org/", "hf:../name", "hf:org/..", "hf:a/b/c", "hf:a--b/c",
                            "hf:org/name@", "hf:org/name@../../x", "hf:org/name@/x", "hf:o/n?x"}) {
    ExpectFailure("expected hf:ORG/NAME", model);
  }
  EXPECT_TRUE(hub.TakeRequests().empty());

  for (const char* header : {"x-repo-commit", "etag"}) {
    change_hub_reply = [=](const MockRequest&, MockReply& reply) {
      reply.headers[header] = "../x";
    };
    ExpectFailure("got \"../x\"");
  }
  change_hub_reply = nullptr;

  files.erase("model.safetensors");
  char digit = '0';
  for (const std::string& name :
       {std::string("../../../../x"), PathOf("x"), std::string("\\u001b")}) {
    commit.assign(40, ++digit);
    files["model.safetensors.index.json"] = fmt::format(R"({{"weight_map": {{"a": "{}"}}}})", name);
    ExpectFailure(fmt::format("\"{}\", which is not a path inside it", name));
    commit.assign(40, ++digit);
    files["modules.json"] = fmt::format(R"([{{"path": "{}"}}])", name);
    ExpectFailure("which is not a path inside it");
    files.erase("modules.json");
  }
  EXPECT_THAT(List(), testing::ElementsAre("home"));
  EXPECT_THAT(List("home"), testing::ElementsAre("hub"));
}

TEST_F(HubTest, ShowsTheProgressOfALargeFile) {
  files["model.safetensors"].resize(2'500'000);
  Fetch();
  EXPECT_THAT(notes, testing::EndsWith("Downloading model.safetensors: 2.5/2.5 MB\n"));
  EXPECT_THAT(notes, testing::Not(testing::HasSubstr("config.json")));
}

TEST_F(HubTest, SeveralAtOnceDownloadEachFileOnce) {
  std::vector<std::future<std::filesystem::path>> folders(4);
  for (auto& folder : folders)
    folder = std::async(std::launch::async, trainer::FetchModel, "hf:org/name");
  for (auto& folder : folders)
    EXPECT_EQ(ReadWholeFile(folder.get() / "model.safetensors"), files["model.safetensors"]);
  EXPECT_EQ(cdn.TakeRequests().size(), 1);
}

}  // namespace
}  // namespace paddle_lite
