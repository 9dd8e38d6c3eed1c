#include "paddle_lite/text/grammar/schema_document.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/json.h"

namespace paddle_lite::grammar {
namespace {

class SchemaTreeBuilder : public nlohmann::json_sax<Json> {
 public:
  SchemaTreeBuilder(std::deque<SchemaNode>& nodes, Budget& budget)
      : nodes_(nodes), budget_(budget) {}

  bool null() override { return Add(Kind::kNull); }
  bool boolean(bool value) override { return Add(value ? Kind::kTrue : Kind::kFalse); }
  bool number_integer(int64_t value) override { return Add(Kind::kNumber, fmt::to_string(value)); }
  bool number_unsigned(uint64_t value) override {
    return Add(Kind::kNumber, fmt::to_string(value));
  }
  bool number_float(double, const std::string& text) override { return Add(Kind::kNumber, text); }
  bool string(std::string& text) override { return Add(Kind::kString, text); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return Open(Kind::kObject); }
  bool start_array(size_t) override { return Open(Kind::kArray); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    key_ = name;
    return true;
  }
  bool parse_error(size_t, const std::string&, const Json::exception& error) override {
    Fail("expected JSON: {}", CauseOf(error));
  }

 private:
  using Kind = SchemaNode::Kind;

  bool Add(Kind kind, std::string text = {}) {
    budget_.Spend(60);
    SchemaNode& node = nodes_.emplace_back(SchemaNode{kind, std::move(text)});
    if (open_.empty()) return true;
    SchemaNode& parent = *open_.back();
    node.parent = &parent;
    node.key = parent.kind == Kind::kObject ? key_ : fmt::to_string(parent.children.size());
    parent.children.push_back(&node);
    if (parent.kind == Kind::kObject)
      node.Expect(parent.members.emplace(node.key, &node).second, "this key only once");
    return true;
  }

  bool Open(Kind kind) {
    Require(open_.size() < SchemaDocument::kMaxDepth, "a schema may be nested at most {} deep",
            SchemaDocument::kMaxDepth);
    Add(kind);
    open_.push_back(&nodes_.back());
    return true;
  }

  std::deque<SchemaNode>& nodes_;
  Budget& budget_;
  std::vector<SchemaNode*> open_;
  std::string key_;
};

// RFC 3986, section 5.2, for references without a query. Neither has a fragment.
std::string ResolveUri(std::string_view base, std::string_view reference) {
  if (reference.empty()) return std::string(base);
  if (reference.find(':') < reference.find('/')) return std::string(reference);
  const size_t authority = base.find("//");
  const size_t path = authority == std::string_view::npos
                          ? 0
                          : std::min(base.find('/', authority + 2), base.size());
  if (reference.starts_with("//"))
    return fmt::format("{}{}", base.substr(0, base.find(':') + 1), reference);
  if (reference.starts_with('/')) return fmt::format("{}{}", base.substr(0, path), reference);
  std::string folder(base.substr(path));
  folder.resize(folder.rfind('/') + 1);
  while (reference.starts_with("./") || reference.starts_with("../")) {
    if (reference[1] == '.' && folder.size() > 1)
      folder.resize(folder.rfind('/', folder.size() - 2) + 1);
    reference.remove_prefix(reference.find('/') + 1);
  }
  return fmt::format("{}{}{}", base.substr(0, path), folder.empty() && path > 0 ? "/" : folder,
                     reference);
}

// The part of a URI before its #, and the part after it without percent escapes.
std::pair<std::string_view, std::string> SplitFragment(std::string_view uri) {
  std::string fragment;
  const size_t hash = std::min(uri.find('#'), uri.size());
  for (size_t at = hash + 1; at < uri.size(); ++at) {
    uint8_t byte = 0;
    const bool is_escape =
        uri[at] == '%' && at + 2 < uri.size() &&
        std::from_chars(&uri[at + 1], &uri[at + 2] + 1, byte, 16).ptr == &uri[at + 2] + 1;
    fragment += is_escape ? static_cast<char>(byte) : uri[at];
    if (is_escape) at += 2;
  }
  return {uri.substr(0, hash), fragment};
}

// RFC 6901. It gives null if the pointer leads nowhere.
const SchemaNode* FollowPointer(const SchemaNode* node, std::string_view pointer) {
  for (size_t at = 0; node != nullptr && at < pointer.size();) {
    std::string name;
    for (++at; at < pointer.size() && pointer[at] != '/'; ++at) {
      const std::string_view two = pointer.substr(at, 2);
      name += two == "~1" ? '/' : pointer[at];
      if (two == "~0" || two == "~1") ++at;
    }
    size_t index = 0;
    std::from_chars(name.data(), name.data() + name.size(), index);
    const bool is_item = index < node->children.size() && node->children[index]->key == name;
    node = is_item ? node->children[index] : node->Find(name);
  }
  return node;
}

}  // namespace

const SchemaNode* SchemaNode::Find(std::string_view name) const {
  const auto found = members.find(name);
  return found == members.end() ? nullptr : found->second;
}

std::string SchemaNode::Pointer() const {
  if (parent == nullptr) return "#";
  std::string pointer = parent->Pointer() + '/';
  for (const char c : fmt::format("{:.80}", key))
    pointer += c == '~' ? "~0" : (c == '/' ? "~1" : std::string(1, c));
  return pointer;
}

void SchemaNode::Expect(bool condition, std::string_view what) const {
  if (condition) return;
  static constexpr std::array<std::string_view, 7> kNames = {"null", "true",   "false",    "",
                                                             "",     "a list", "an object"};
  const std::string_view quote = kind == Kind::kString ? "\"" : "";
  Fail("{}: expected {}, got {}{}{:.80}{}", Pointer(), what, kNames.at(static_cast<size_t>(kind)),
       quote, text, quote);
}

void SchemaNode::Refuse(std::string_view circumstances) const {
  Fail("{}: {} cannot be enforced{}{}", Pointer(), key, circumstances.empty() ? "" : " ",
       circumstances);
}

SchemaDocument::SchemaDocument(std::string_view json, Budget& budget) : budget_(budget) {
  Require(json.size() <= kMaxBytes, "a schema may have at most {} bytes, got {}", kMaxBytes,
          json.size());
  SchemaTreeBuilder builder(nodes_, budget);
  StreamJson(json, builder);
  const SchemaNode* dialect = root().Find("$schema");
  if (dialect != nullptr && dialect->text.find("draft-04") != std::string::npos) id_keyword_ = "id";
  named_[""] = &root();
  IndexNames(root(), "");
}

void SchemaDocument::IndexNames(const SchemaNode& schema, std::string_view base) {
  static constexpr std::array<std::string_view, 4> kData = {"const", "default", "enum", "examples"};
  static constexpr std::array<std::string_view, 6> kMapsOfSchemas = {
      "$defs",     "definitions", "dependencies", "dependentSchemas", "patternProperties",
      "properties"};
  const auto name = [&](std::string uri) {
    budget_.Spend(50 + uri.size());
    named_.emplace(std::move(uri), &schema);
  };
  if (const SchemaNode* id = schema.Find(id_keyword_);
      id != nullptr && id->kind == SchemaNode::Kind::kString) {
    const auto [resource, anchor] = SplitFragment(id->text);
    if (!resource.empty()) {
      base = bases_[&schema] = ResolveUri(base, resource);
      name(std::string(base));
    }
    if (!anchor.empty()) name(fmt::format("{}#{}", base, anchor));
  }
  for (const SchemaNode* child : schema.children) {
    if (child->key == "$anchor" || child->key == "$dynamicAnchor") {
      name(fmt::format("{}#{}", base, child->text));
    } else if (std::ranges::count(kMapsOfSchemas, child->key) > 0) {
      for (const SchemaNode* member : child->children) IndexNames(*member, base);
    } else if (std::ranges::count(kData, child->key) == 0) {
      IndexNames(*child, base);
    }
  }
}

std::string_view SchemaDocument::BaseOf(const SchemaNode& node) const {
  for (const SchemaNode* outer = &node; outer != nullptr; outer = outer->parent) {
    if (const auto found = bases_.find(outer); found != bases_.end()) return found->second;
  }
  return "";
}

const SchemaNode& SchemaDocument::Follow(const SchemaNode& reference) const {
  reference.Expect(reference.kind == SchemaNode::Kind::kString, "a string");
  const auto [resource, fragment] = SplitFragment(reference.text);
  const bool is_pointer = fragment.empty() || fragment[0] == '/';
  const std::string uri =
      ResolveUri(BaseOf(reference), resource) + (is_pointer ? "" : "#" + fragment);
  budget_.Spend(50 + uri.size() + fragment.size());
  const auto found = named_.find(uri);
  const SchemaNode* target =
      found == named_.end() ? nullptr : FollowPointer(found->second, is_pointer ? fragment : "");
  reference.Expect(target != nullptr, "a place in this schema, since no other is fetched");
  return *target;
}

}  // namespace paddle_lite::grammar
