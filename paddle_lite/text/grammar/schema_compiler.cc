#include "paddle_lite/text/grammar/schema_compiler.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/json.h"
#include "paddle_lite/text/grammar/array_production.h"
#include "paddle_lite/text/grammar/basic_productions.h"
#include "paddle_lite/text/grammar/object_production.h"
#include "paddle_lite/text/grammar/regex_compiler.h"
#include "paddle_lite/text/grammar/schema_mistakes.h"
#include "paddle_lite/text/grammar/shape_resolver.h"
#include "paddle_lite/text/grammar/text_production.h"

namespace paddle_lite::grammar {
namespace {

// The digits and the exponent are few enough to end soon, and never to overflow a double.
const SharedDfa& DfaOfFreeNumbers(bool are_integers) {
  const auto compile = [](std::string_view after_integer) {
    Budget budget("the pattern of numbers is too intricate");
    return CompileRegex(fmt::format(R"(-?(0|[1-9]\d{{0,19}}){})", after_integer),
                        Anchoring::kWholeText, budget);
  };
  static const SharedDfa kIntegers = compile("");
  static const SharedDfa kNumbers = compile(R"((\.\d{1,20})?([eE][+-]?([01]?\d?\d|2[0-7]\d))?)");
  return are_integers ? kIntegers : kNumbers;
}

class SchemaCompiler {
 public:
  SchemaCompiler(const SchemaDocument& document, bool closes_objects, Grammar& grammar,
                 Budget& budget)
      : document_(document),
        reader_(document, /*refuses_misspellings=*/closes_objects, budget),
        resolver_(reader_, closes_objects, budget),
        grammar_(grammar),
        budget_(budget) {}

  // Values are compiled from a queue, so that a chain of references cannot overflow the stack.
  RuleId Compile(uint8_t types) && {
    Value whole = {.types = types};
    AddTerm(reader_.TermOf(document_.root()), whole.terms);
    const RuleId start = RuleOf(whole);
    for (; !queue_.empty(); queue_.pop_front()) {
      value_ = queue_.front();
      std::vector<RuleId> choices = CompileValue();
      grammar_.productions[rules_.at(value_)] =
          std::make_unique<ChoiceProduction>(std::move(choices));
    }
    return start;
  }

 private:
  struct Value {
    Terms terms = {};
    // Whether equal values must have equal texts, as within an array of unique items.
    bool is_canonical = false;
    uint8_t types = kAllTypes;

    auto operator<=>(const Value&) const = default;
  };

  template <typename Kind, typename... Args>
  RuleId Add(Args&&... args) {
    budget_.Spend(150);
    return grammar_.Add<Kind>(std::forward<Args>(args)...);
  }

  RuleId RuleOf(const Value& value) {
    budget_.Spend(50 + 20 * value.terms.size());
    const auto [entry, is_new] = rules_.try_emplace(value);
    if (!is_new) return entry->second;
    queue_.push_back(value);
    return entry->second = Add<ChoiceProduction>(std::vector<RuleId>());
  }

  // For an item or a property of the current value.
  RuleId RuleOfPart(const Terms& terms) { return RuleOf({terms, value_.is_canonical}); }

  std::string Place() const { return value_.terms.empty() ? "#" : value_.terms[0].node->Pointer(); }

  std::vector<RuleId> CompileValue() {
    std::vector<RuleId> choices;
    std::vector<std::string> literals;
    for (const Shape& shape : resolver_.Resolve(value_.terms, value_.types)) {
      if ((shape.types & kNullType) != 0) literals.emplace_back("null");
      if ((shape.types & kTrueType) != 0) literals.emplace_back("true");
      if ((shape.types & kFalseType) != 0) literals.emplace_back("false");
      if ((shape.types & kNumberType) != 0) AddNumber(shape.number, choices, literals);
      if ((shape.types & kStringType) != 0) AddString(shape.string, choices, literals);
      if ((shape.types & kArrayType) != 0) choices.push_back(CompileArray(shape.array));
      if ((shape.types & kObjectType) != 0) choices.push_back(CompileObject(shape.object));
    }
    choices.push_back(Add<LiteralsProduction>(std::move(literals)));
    return choices;
  }

  void AddNumber(const NumberShape& number, std::vector<RuleId>& choices,
                 std::vector<std::string>& literals) {
    const NumberRange& range = number.range;
    if (number.values) {
      for (const Decimal& value : *number.values) {
        budget_.Spend(100 + 30 * range.divisors.size());
        if (!range.Contains(value)) continue;
        const std::string text = literals.emplace_back(value.ToString());
        // Python writes a whole float as 1.0.
        if (!range.is_integer && !value_.is_canonical && value.scale() == 0 && text.size() <= 15 &&
            text.find('e') == std::string::npos)
          literals.push_back(text + ".0");
      }
    } else if (range.IsFree() && !value_.is_canonical) {
      choices.push_back(RuleOfTexts(DfaOfFreeNumbers(range.is_integer), {}, Quoting::kNone));
    } else {
      budget_.Spend(500);
      try {
        choices.push_back(Add<NumberProduction>(range, value_.is_canonical));
      } catch (const Error& error) {
        Fail("{}: {}", Place(), error.what());
      }
    }
  }

  void AddString(const StringShape& string, std::vector<RuleId>& choices,
                 std::vector<std::string>& literals) {
    if (!string.values) {
      choices.push_back(
          RuleOfTexts(string.Texts(budget_), string.length,
                      value_.is_canonical ? Quoting::kCanonicalJson : Quoting::kJson));
      return;
    }
    for (const std::string_view text : *string.values) {
      if (string.Allows(text, budget_)) AddSpellings(text, literals);
    }
  }

  // A constant's characters beyond ASCII are either all plain or all escaped.
  void AddSpellings(std::string_view text, std::vector<std::string>& literals) {
    budget_.Spend(100 + 4 * text.size());
    const Json json = text;
    literals.push_back(json.dump());
    if (!value_.is_canonical &&
        std::ranges::any_of(text, [](char c) { return (c & 0xFF) >= 0x7F; }))
      literals.push_back(json.dump(-1, ' ', /*ensure_ascii=*/true));
  }

  RuleId RuleOfTexts(const SharedDfa& texts, CountRange length, Quoting quoting) {
    const auto [entry, is_new] = text_rules_.try_emplace({texts, length.min, length.max, quoting});
    if (is_new)
      entry->second = Add<TextProduction>(texts, length.min, length.max, quoting, budget_);
    return entry->second;
  }

  RuleId CompileArray(const ArrayShape& array) {
    constexpr uint32_t kMaxUniqueItems = 10'000;
    ArrayLayout layout;
    layout.min_items = array.length.min;
    layout.max_items = array.length.max;
    layout.is_unique = array.unique != nullptr && array.length.max > 1;
    for (const Terms& terms : array.prefix) layout.prefix.push_back(RuleOfPart(terms));
    Terms rest = array.rest;
    if (!array.contains.empty()) {
      const auto& [term, count, keyword] = array.contains.back();
      if (array.contains.size() > 1 || !array.prefix.empty() || layout.is_unique)
        keyword->Refuse("together with prefixItems, uniqueItems or another contains");
      Terms counted = rest;
      AddTerm(term, counted);
      layout.counted = RuleOfPart(counted);
      layout.min_counted = count.min;
      layout.max_counted = count.max;
      if (count.max != kUnbounded) AddTerm(term.Negated(*keyword), rest);
    }
    if (layout.is_unique) {
      if (!array.prefix.empty()) array.unique->Refuse("together with prefixItems");
      if (layout.min_items > kMaxUniqueItems)
        array.unique->Refuse(fmt::format("on over {} items", kMaxUniqueItems));
      layout.max_items = std::min(layout.max_items, kMaxUniqueItems);
      if (layout.min_items > 1) layout.place = Place();
    }
    layout.rest = RuleOf({rest, value_.is_canonical || layout.is_unique});
    return Add<ArrayProduction>(std::move(layout));
  }

  RuleId CompileObject(const ObjectShape& object) {
    constexpr size_t kMaxProperties = 4096;
    const Shapes keys = resolver_.Resolve(object.names, kStringType);
    const std::set<std::string_view> required(object.required.begin(), object.required.end());
    std::vector<std::string_view> names = object.Names(budget_);
    if (names.size() > kMaxProperties)
      Fail("{}: an object may declare at most {} properties", Place(), kMaxProperties);
    if (value_.is_canonical) {
      for (const std::string_view name : names)
        canonical_order_.emplace(name, canonical_order_.size());
      std::ranges::sort(names, {},
                        [&](std::string_view name) { return canonical_order_.at(name); });
    }
    ObjectLayout layout;
    layout.min_members = object.size.min > required.size() ? object.size.min : 0;
    layout.max_members = object.size.max;
    if (layout.min_members > 1) layout.place = Place();
    for (const std::string_view name : names) {
      const auto allows_name = [&](const Shape& key) {
        return key.string.Allows(name, budget_) &&
               (!key.string.values || std::ranges::binary_search(*key.string.values, name));
      };
      std::vector<std::string> spellings;
      if (std::ranges::any_of(keys, allows_name)) AddSpellings(name, spellings);
      layout.declared.push_back({Add<LiteralsProduction>(std::move(spellings)),
                                 RuleOfPart(object.TermsOf(name, budget_)),
                                 required.contains(name)});
    }
    // Further properties could come in any order, so a canonical object has none.
    if (!value_.is_canonical) AddExtraMembers(object, names, keys, layout);
    return Add<ObjectProduction>(std::move(layout));
  }

  // The undeclared names are split into groups by the patterns that they match.
  void AddExtraMembers(const ObjectShape& object, const std::vector<std::string_view>& declared,
                       const Shapes& keys, ObjectLayout& layout) {
    struct Group {
      SharedDfa names;
      Terms terms;
      bool is_matched = false;  // By a pattern of the current set.
    };
    constexpr size_t kMaxGroups = 256;
    std::vector<Group> groups = {{DfaOfAllTexts(), {}}};
    for (const auto& set : object.sets) {
      for (const auto& [pattern, term] : set->patterns) {
        const SharedDfa opposite = Complement(*pattern, budget_);
        for (const Group& group : std::exchange(groups, {})) {
          budget_.Spend(10 * group.terms.size());
          groups.push_back(
              {Intersect(group.names, opposite, budget_), group.terms, group.is_matched});
          groups.push_back({Intersect(group.names, pattern, budget_), group.terms, true});
          AddTerm(term, groups.back().terms);
        }
        std::erase_if(groups, [](const Group& group) { return group.names->size() == 0; });
        if (groups.size() > kMaxGroups)
          Fail("{}: patternProperties may split names into at most {} groups", Place(), kMaxGroups);
      }
      for (Group& group : groups) {
        budget_.Spend(5 + group.terms.size());
        if (!std::exchange(group.is_matched, false) && set->additional)
          AddTerm(*set->additional, group.terms);
      }
    }
    std::erase_if(groups, [](const Group& group) {
      return !group.terms.empty() && group.terms[0].IsNothing();
    });
    if (groups.empty()) return;
    const SharedDfa undeclared =
        declared.empty() ? DfaOfAllTexts() : Complement(*DfaOfTexts(declared, budget_), budget_);
    for (const Group& group : groups) {
      const SharedDfa names = Intersect(group.names, undeclared, budget_);
      for (const Shape& key : keys) {
        const RuleId rule =
            RuleOfTexts(Intersect(names, key.string.Texts(budget_), budget_), key.string.length,
                        layout.min_members > 1 ? Quoting::kCanonicalJson : Quoting::kJson);
        layout.extra.push_back({rule, RuleOfPart(group.terms)});
      }
    }
  }

  const SchemaDocument& document_;
  SchemaReader reader_;
  ShapeResolver resolver_;
  Grammar& grammar_;
  Budget& budget_;
  std::map<Value, RuleId> rules_;
  std::deque<Value> queue_;
  Value value_;  // The one that is being compiled.
  std::map<std::tuple<SharedDfa, uint32_t, uint32_t, Quoting>, RuleId> text_rules_;
  // All canonical objects have their properties in one order, so that equal ones look alike even if
  // they come from different branches.
  std::map<std::string_view, size_t> canonical_order_;
};

// A tool's parameters are never unwrapped, since "schema" is more likely a parameter's name there.
std::unique_ptr<SchemaDocument> ReadSchemaDocument(std::string_view json, SchemaOptions options,
                                                   Budget& budget) {
  auto document = std::make_unique<SchemaDocument>(json, budget);
  if (const auto inner = options.only_objects ? std::nullopt : UnwrapSchema(document->root(), json))
    document = std::make_unique<SchemaDocument>(*inner, budget);
  if (options.closes_objects) RequireNoMisspelling(document->root(), budget);
  RequireKnownKeyword(document->root());
  return document;
}

}  // namespace

RuleId CompileSchema(std::string_view json, SchemaOptions options, Grammar& grammar,
                     Budget& budget) {
  const auto document = ReadSchemaDocument(json, options, budget);
  return SchemaCompiler(*document, options.closes_objects, grammar, budget)
      .Compile(options.only_objects ? kObjectType : kAllTypes);
}

std::string ExplainUnsatisfiable(std::string_view json, SchemaOptions options) {
  constexpr int kDepth = 16;
  Budget budget("no text fits the constraint");
  const auto document = ReadSchemaDocument(json, options, budget);
  SchemaReader reader(*document, /*refuses_misspellings=*/false, budget);
  Terms terms;
  AddTerm(reader.TermOf(document->root()), terms);
  return ShapeResolver(reader, options.closes_objects, budget)
      .ExplainImpossible(terms, options.only_objects ? kObjectType : kAllTypes, kDepth);
}

}  // namespace paddle_lite::grammar
