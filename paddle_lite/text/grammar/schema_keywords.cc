#include "paddle_lite/text/grammar/schema_keywords.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "paddle_lite/text/grammar/formats.h"
#include "paddle_lite/text/grammar/regex_compiler.h"

namespace paddle_lite::grammar {
namespace {

using NodeKind = SchemaNode::Kind;

// Whether a schema does no more than refer to another.
bool IsMereReference(const SchemaNode& schema) {
  return schema.Find("$ref") != nullptr &&
         std::ranges::all_of(schema.children, [](const SchemaNode* keyword) {
           return keyword->key == "$ref" || keyword->key == "description" ||
                  keyword->key == "title" || keyword->key == "default";
         });
}

bool HasFlag(const SchemaNode& schema, std::string_view name) {
  const SchemaNode* keyword = schema.Find(name);
  return keyword != nullptr && keyword->kind == NodeKind::kTrue;
}

// A maximum that no text can reach is no bound.
CountRange ReadCounts(const SchemaNode& schema, std::string_view min_name,
                      std::string_view max_name) {
  const auto read = [&](std::string_view name, uint32_t absent) -> uint32_t {
    const SchemaNode* keyword = schema.Find(name);
    if (keyword == nullptr) return absent;
    const Decimal count = ReadDecimal(*keyword);
    keyword->Expect(!count.is_negative() && count.scale() == 0, "a count");
    const Int128 value = count.Scaled(0, /*rounds_up=*/false);
    keyword->Expect(value < INT32_MAX || name == max_name, "a smaller count");
    return value < INT32_MAX ? static_cast<uint32_t>(value) : kUnbounded;
  };
  return {read(min_name, 0), read(max_name, kUnbounded)};
}

void ReadTypes(const SchemaNode& schema, Shape& shape) {
  using NamedType = std::pair<std::string_view, uint8_t>;
  static constexpr std::array<NamedType, 7> kTypes = {{{"null", kNullType},
                                                       {"boolean", kTrueType | kFalseType},
                                                       {"number", kNumberType},
                                                       {"integer", kNumberType},
                                                       {"string", kStringType},
                                                       {"array", kArrayType},
                                                       {"object", kObjectType}}};
  const SchemaNode* keyword = schema.Find("type");
  if (keyword == nullptr) return;
  shape.types = HasFlag(schema, "nullable") ? kNullType : 0;
  shape.number.range.is_integer = true;
  for (const SchemaNode* name :
       keyword->kind == NodeKind::kArray ? keyword->children : std::vector{keyword}) {
    const auto type = std::ranges::find(kTypes, name->text, &NamedType::first);
    name->Expect(type != kTypes.end(),
                 "one of null, boolean, number, integer, string, array and object");
    shape.types |= type->second;
    if (name->text == "number") shape.number.range.is_integer = false;
  }
}

// A validator may take a large bound as it is written, or as the nearest double. Both must hold.
void AddBound(const SchemaNode& keyword, bool is_low, bool is_exclusive, NumberRange& range) {
  const Decimal written = ReadDecimal(keyword);
  NumberRange bound;
  (is_low ? bound.low : bound.high) = NumberBound{written, is_exclusive};
  range.Intersect(bound);
  if (keyword.text.find_first_of(".eE") == std::string::npos ||
      std::abs(written.ToDouble()) < 0x1p53)
    return;
  (is_low ? bound.low : bound.high)->value = Decimal(fmt::format("{:.0f}", written.ToDouble()));
  range.Intersect(bound);
}

NumberRange ReadNumberRange(const SchemaNode& schema) {
  NumberRange range;
  for (const bool is_low : {true, false}) {
    // In draft 4, the exclusive keywords are flags for the others.
    const std::string_view exclusive_name = is_low ? "exclusiveMinimum" : "exclusiveMaximum";
    if (const SchemaNode* bound = schema.Find(is_low ? "minimum" : "maximum"))
      AddBound(*bound, is_low, HasFlag(schema, exclusive_name), range);
    const SchemaNode* bound = schema.Find(exclusive_name);
    if (bound != nullptr && bound->kind != NodeKind::kTrue && bound->kind != NodeKind::kFalse)
      AddBound(*bound, is_low, /*is_exclusive=*/true, range);
  }
  if (const SchemaNode* keyword = schema.Find("multipleOf")) {
    const Decimal divisor = ReadDecimal(*keyword);
    keyword->Expect(divisor > Decimal() && divisor.scale() <= NumberProduction::kMaxDivisorDecimals,
                    fmt::format("a number above 0 with at most {} decimals",
                                NumberProduction::kMaxDivisorDecimals));
    range.is_integer = divisor == Decimal("1");
    if (!range.is_integer) range.divisors.push_back(divisor);
  }
  return range;
}

// The keyword for the items or properties that no other covers, or null. `unevaluated` means the
// same as `plain`, unless other schemas apply to the same value.
const SchemaNode* FindKeywordForRest(const SchemaNode& schema, std::string_view plain,
                                     std::string_view unevaluated) {
  if (schema.Find(plain) != nullptr) return schema.Find(plain);
  const SchemaNode* keyword = schema.Find(unevaluated);
  if (keyword == nullptr || keyword->kind == NodeKind::kTrue) return keyword;
  for (const char* other :
       {"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "contains"}) {
    if (schema.Find(other) != nullptr) keyword->Refuse(fmt::format("beside {}", other));
  }
  return keyword;
}

}  // namespace

const std::vector<const SchemaNode*>& ReadList(const SchemaNode& keyword) {
  keyword.Expect(keyword.kind == NodeKind::kArray, "a list");
  return keyword.children;
}

const std::vector<const SchemaNode*>& ReadMap(const SchemaNode& keyword) {
  keyword.Expect(keyword.kind == NodeKind::kObject, "an object");
  return keyword.children;
}

std::vector<std::string_view> ReadNames(const SchemaNode& keyword) {
  std::vector<std::string_view> names;
  for (const SchemaNode* name : ReadList(keyword)) {
    name->Expect(name->kind == NodeKind::kString, "a property's name");
    names.emplace_back(name->text);
  }
  return names;
}

Decimal ReadDecimal(const SchemaNode& keyword) {
  keyword.Expect(keyword.kind == NodeKind::kNumber, "a number");
  try {
    return Decimal(keyword.text);
  } catch (const Error& error) {
    Fail("{}: {}", keyword.Pointer(), error.what());
  }
}

Term KeywordReader::TermOf(const SchemaNode& schema) const {
  constexpr int kMostShortcuts = 8;
  const SchemaNode* node = &schema;
  for (int i = 0; i < kMostShortcuts && IsMereReference(*node); ++i)
    node = &document_.Follow(*node->Find("$ref"));
  if (node->kind == NodeKind::kFalse) return Term::Nothing();
  node->Expect(node->kind == NodeKind::kObject || node->kind == NodeKind::kTrue,
               "a schema, which is an object, true or false");
  return node->children.empty() ? Term{} : Term{node};
}

Shape KeywordReader::ReadShape(const SchemaNode& schema) {
  Shape shape;
  ReadTypes(schema, shape);
  if ((shape.types & kNumberType) != 0) shape.number.range.Intersect(ReadNumberRange(schema));
  if ((shape.types & kStringType) != 0) shape.string = ReadString(schema);
  if ((shape.types & kArrayType) != 0) shape.array = ReadArray(schema);
  if ((shape.types & kObjectType) != 0) shape.object = ReadObject(schema);
  return shape;
}

SharedDfa KeywordReader::PatternOf(std::string_view pattern, const SchemaNode& place) {
  SharedDfa& dfa = patterns_[pattern];
  try {
    if (!dfa) dfa = CompileRegex(pattern, Anchoring::kAnywhere, budget_);
  } catch (const Error& error) {
    Fail("{}: {}", place.Pointer(), error.what());
  }
  return dfa;
}

StringShape KeywordReader::ReadString(const SchemaNode& schema) {
  StringShape string;
  string.length = ReadCounts(schema, "minLength", "maxLength");
  SharedDfa texts = DfaOfAllTexts();
  if (const SchemaNode* pattern = schema.Find("pattern")) {
    pattern->Expect(pattern->kind == NodeKind::kString, "a string");
    texts = PatternOf(pattern->text, *pattern);
  }
  const SchemaNode* name = schema.Find("format");
  if (const StringFormat format = name != nullptr ? FindFormat(name->text) : StringFormat{};
      format.texts) {
    // zod calls a time without an offset a "time", and says what it means in a pattern. So a format
    // that contradicts its pattern is only an annotation.
    if (SharedDfa both = Intersect(texts, format.texts, budget_); both->size() > 0) {
      texts = std::move(both);
      string.has_format = true;
      string.length.Intersect({0, format.max_length});
    }
  }
  if (texts != DfaOfAllTexts()) string.patterns.push_back(std::move(texts));
  return string;
}

ArrayShape KeywordReader::ReadArray(const SchemaNode& schema) const {
  ArrayShape array;
  array.length = ReadCounts(schema, "minItems", "maxItems");
  // Before draft 2020-12, a list in `items` was the prefix.
  const SchemaNode* items = schema.Find("items");
  const bool is_old_tuple = items != nullptr && items->kind == NodeKind::kArray;
  if (is_old_tuple)
    items->Expect(schema.Find("prefixItems") == nullptr, "one schema beside prefixItems");
  if (const SchemaNode* prefix = is_old_tuple ? items : schema.Find("prefixItems")) {
    for (const SchemaNode* item : ReadList(*prefix))
      AddTerm(TermOf(*item), array.prefix.emplace_back());
  }
  if (const SchemaNode* rest = FindKeywordForRest(
          schema, is_old_tuple ? "additionalItems" : "items", "unevaluatedItems"))
    AddTerm(TermOf(*rest), array.rest);
  if (const SchemaNode* unique = schema.Find("uniqueItems");
      unique != nullptr && unique->kind != NodeKind::kFalse) {
    unique->Expect(unique->kind == NodeKind::kTrue, "true or false");
    array.unique = unique;
  }
  if (const SchemaNode* contains = schema.Find("contains")) {
    CountRange count = ReadCounts(schema, "minContains", "maxContains");
    if (schema.Find("minContains") == nullptr) count.min = 1;
    if (count.min > 0 || count.max != kUnbounded)
      array.contains.push_back({TermOf(*contains), count, contains});
  }
  return array;
}

ObjectShape KeywordReader::ReadObject(const SchemaNode& schema) {
  ObjectShape object;
  object.size = ReadCounts(schema, "minProperties", "maxProperties");
  // Draft 3 had a flag of this name, and many schemas still have it.
  const SchemaNode* required = schema.Find("required");
  if (required != nullptr && required->kind != NodeKind::kTrue &&
      required->kind != NodeKind::kFalse)
    object.required = ReadNames(*required);
  if (const SchemaNode* names = schema.Find("propertyNames")) AddTerm(TermOf(*names), object.names);
  PropertySet set;
  if (const SchemaNode* properties = schema.Find("properties")) {
    set.lists_properties = true;
    for (const SchemaNode* property : ReadMap(*properties))
      set.Add(property->key, TermOf(*property));
  }
  if (const SchemaNode* patterns = schema.Find("patternProperties")) {
    for (const SchemaNode* property : ReadMap(*patterns))
      set.patterns.emplace_back(PatternOf(property->key, *property), TermOf(*property));
  }
  if (const SchemaNode* rest =
          FindKeywordForRest(schema, "additionalProperties", "unevaluatedProperties"))
    set.additional = TermOf(*rest);
  if (set.lists_properties || !set.patterns.empty() || set.additional) object.Add(std::move(set));
  return object;
}

}  // namespace paddle_lite::grammar
