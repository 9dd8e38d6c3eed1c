#include "paddle_lite/text/grammar/schema_mistakes.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"

namespace paddle_lite::grammar {
namespace mistakes {
namespace {

using Kind = SchemaNode::Kind;

constexpr int BitOf(Kind kind) { return 1 << static_cast<int>(kind); }

constexpr int kFlag = BitOf(Kind::kTrue) | BitOf(Kind::kFalse);
constexpr int kNumber = BitOf(Kind::kNumber);
constexpr int kText = BitOf(Kind::kString);
constexpr int kList = BitOf(Kind::kArray);
constexpr int kMap = BitOf(Kind::kObject);
constexpr int kSchema = kMap | kFlag;
constexpr int kAny = ~0;

struct Keyword {
  std::string_view name;
  int kinds;  // Those that its value may have.
};

constexpr auto kEnforced = std::to_array<Keyword>({{"const", kAny},
                                                   {"uniqueItems", kFlag},
                                                   {"nullable", kFlag},
                                                   {"minimum", kNumber},
                                                   {"maximum", kNumber},
                                                   {"multipleOf", kNumber},
                                                   {"minLength", kNumber},
                                                   {"maxLength", kNumber},
                                                   {"minItems", kNumber},
                                                   {"maxItems", kNumber},
                                                   {"minContains", kNumber},
                                                   {"maxContains", kNumber},
                                                   {"minProperties", kNumber},
                                                   {"maxProperties", kNumber},
                                                   {"exclusiveMinimum", kNumber | kFlag},
                                                   {"exclusiveMaximum", kNumber | kFlag},
                                                   {"$ref", kText},
                                                   {"$dynamicRef", kText},
                                                   {"$recursiveRef", kText},
                                                   {"pattern", kText},
                                                   {"format", kText},
                                                   {"type", kText | kList},
                                                   {"enum", kList},
                                                   {"allOf", kList},
                                                   {"anyOf", kList},
                                                   {"oneOf", kList},
                                                   {"prefixItems", kList},
                                                   {"required", kList},
                                                   {"properties", kMap},
                                                   {"patternProperties", kMap},
                                                   {"dependencies", kMap},
                                                   {"dependentRequired", kMap},
                                                   {"dependentSchemas", kMap},
                                                   {"discriminator", kMap},
                                                   {"items", kSchema | kList},
                                                   {"not", kSchema},
                                                   {"if", kSchema},
                                                   {"then", kSchema},
                                                   {"else", kSchema},
                                                   {"contains", kSchema},
                                                   {"additionalItems", kSchema},
                                                   {"unevaluatedItems", kSchema},
                                                   {"additionalProperties", kSchema},
                                                   {"unevaluatedProperties", kSchema},
                                                   {"propertyNames", kSchema}});

constexpr auto kAnnotations = std::to_array<Keyword>({{"default", kAny},
                                                      {"example", kAny},
                                                      {"deprecated", kFlag},
                                                      {"readOnly", kFlag},
                                                      {"writeOnly", kFlag},
                                                      {"$recursiveAnchor", kFlag},
                                                      {"$schema", kText},
                                                      {"$id", kText},
                                                      {"id", kText},
                                                      {"$anchor", kText},
                                                      {"$dynamicAnchor", kText},
                                                      {"$comment", kText},
                                                      {"title", kText},
                                                      {"description", kText},
                                                      {"contentEncoding", kText},
                                                      {"contentMediaType", kText},
                                                      {"examples", kList},
                                                      {"$defs", kMap},
                                                      {"definitions", kMap},
                                                      {"$vocabulary", kMap},
                                                      {"contentSchema", kSchema}});

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// The kinds of value that the keyword takes, or 0 if the table lacks it.
int KindsOf(std::string_view name, std::span<const Keyword> table) {
  const auto found = std::ranges::find(table, name, &Keyword::name);
  return found == table.end() ? 0 : found->kinds;
}

bool IsEnforced(const SchemaNode* member) { return KindsOf(member->key, kEnforced) != 0; }

bool IsAnnotation(const SchemaNode* member) {
  return (KindsOf(member->key, kAnnotations) & BitOf(member->kind)) != 0;
}

// In lower case and without separators.
std::string LettersOf(std::string_view word) {
  std::string letters;
  for (const char c : word) {
    if (c != '_' && c != '-' && c != ' ')
      letters += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return letters;
}

// Whether at most one letter is added, dropped or changed, or two neighbours are swapped.
bool AreOneEditApart(std::string_view a, std::string_view b) {
  for (; !a.empty() && !b.empty() && a.front() == b.front(); b.remove_prefix(1)) a.remove_prefix(1);
  for (; !a.empty() && !b.empty() && a.back() == b.back(); b.remove_suffix(1)) a.remove_suffix(1);
  return (a.size() <= 1 && b.size() <= 1) ||
         (a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0]);
}

// One edit turns a short word into another real one, as it does "items" into "item".
bool IsMisspelling(std::string_view letters, std::string_view keyword) {
  constexpr size_t kShortestWithEdit = 7;
  return keyword.size() < kShortestWithEdit ? letters == LettersOf(keyword)
                                            : AreOneEditApart(letters, LettersOf(keyword));
}

// The member that holds a schema or a further wrapper, or null.
const SchemaNode* FindWrapped(const SchemaNode& root) {
  const SchemaNode* wrapped = nullptr;
  for (const SchemaNode* member : root.children) {
    if (member->key == "type" && IsOneOf(member->text, {"json_schema", "function"})) continue;
    if (IsEnforced(member)) return nullptr;
    if (wrapped == nullptr && member->kind == Kind::kObject &&
        IsOneOf(member->key,
                {"schema", "json_schema", "function", "parameters", "input_schema", "inputSchema"}))
      wrapped = member;
  }
  return wrapped;
}

}  // namespace
}  // namespace mistakes

std::optional<std::string_view> UnwrapSchema(const SchemaNode& root, std::string_view json) {
  constexpr int kMostWrappers = 2;
  const SchemaNode* type = root.Find("type");
  if (type != nullptr && type->text == "json_object" && root.children.size() == 1)
    return R"({"type": "object"})";
  const SchemaNode* node = &root;
  for (int i = 0; i < kMostWrappers; ++i) {
    const SchemaNode* wrapped = mistakes::FindWrapped(*node);
    if (wrapped == nullptr) break;
    for (const auto& [key, value] : MembersAsWritten(json)) {
      if (key == wrapped->key) json = value;
    }
    node = wrapped;
  }
  return node == &root ? std::nullopt : std::optional(json);
}

void RequireKnownKeyword(const SchemaNode& root) {
  const std::vector<const SchemaNode*>& members = root.children;
  if (root.members.empty() || std::ranges::any_of(members, mistakes::IsEnforced)) return;
  // In {"title": "string", "year": "integer"}, the title is a property and no annotation.
  auto stray = std::ranges::find_if(members, [](const SchemaNode* member) {
    return !mistakes::IsAnnotation(member) &&
           mistakes::IsOneOf(member->text,
                             {"string", "integer", "number", "boolean", "array", "object"});
  });
  if (stray == members.end()) {
    if (std::ranges::any_of(members, mistakes::IsAnnotation)) return;
    stray = members.begin();
  }
  Fail(R"(this schema would allow any JSON, since {0:.80} is no keyword of JSON Schema; write an )"
       R"(object as {{"type": "object", "properties": {{{0:.80}: {{"type": "string"}}}}, )"
       R"("required": [{0:.80}]}})",
       DumpJson(Json((*stray)->key)));
}

void RequireNoMisspelling(const SchemaNode& schema, Budget& budget) {
  for (const SchemaNode* member : schema.children) {
    if (mistakes::IsEnforced(member) || mistakes::IsAnnotation(member)) continue;
    budget.Spend(200 + member->key.size());
    const std::string letters = mistakes::LettersOf(member->key);
    for (const auto& [name, kinds] : mistakes::kEnforced) {
      if ((kinds & mistakes::BitOf(member->kind)) != 0 && mistakes::IsMisspelling(letters, name))
        Fail(R"({}: unknown keyword "{:.80}"; did you mean "{}"?)", member->Pointer(), member->key,
             name);
    }
  }
}

}  // namespace paddle_lite::grammar
