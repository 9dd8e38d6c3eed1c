// A pattern becomes a nondeterministic automaton, and that a deterministic one by derivatives. A
// deterministic state is a Boolean formula over nondeterministic ones, and not just a set of them,
// because a look-ahead asks that two things match the rest of the text.
#include "paddle_lite/text/grammar/regex_compiler.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/interner.h"
#include "paddle_lite/text/grammar/regex_parser.h"

namespace paddle_lite::grammar {
namespace {

// Formulas about the rest of a text. Those that differ only in order or repetition get one id.
class Formulas {
 public:
  enum Operator : uint8_t { kOr, kAnd, kNot, kAtEnd, kReads };
  static constexpr uint32_t kFalse = 0;
  static constexpr uint32_t kTrue = 1;

  explicit Formulas(Budget& budget) : budget_(budget) {
    Make(kOr, {});
    Make(kAnd, {});
  }

  uint32_t Make(Operator op, std::vector<uint32_t> operands) {
    budget_.Spend(12 + 3 * operands.size());
    operands.push_back(op);
    return table_.Intern(operands);
  }

  uint32_t Not(uint32_t formula) {
    if (formula <= kTrue) return kTrue - formula;
    return OperatorOf(formula) == kNot ? OperandsOf(formula)[0] : Make(kNot, {formula});
  }

  uint32_t Join(Operator op, const std::vector<uint32_t>& operands) {
    const uint32_t deciding = op == kOr ? kTrue : kFalse;
    std::vector<uint32_t> flat;
    for (const uint32_t operand : operands) {
      if (operand == deciding) return deciding;
      if (OperatorOf(operand) != op) {
        flat.push_back(operand);
        continue;
      }
      const std::span<const uint32_t> inner = OperandsOf(operand);
      flat.insert(flat.end(), inner.begin(), inner.end());
    }
    if (flat.empty()) return kTrue - deciding;
    budget_.Spend(3 * flat.size());
    std::ranges::sort(flat);
    flat.erase(std::unique(flat.begin(), flat.end()), flat.end());
    return flat.size() == 1 ? flat[0] : Make(op, std::move(flat));
  }

  Operator OperatorOf(uint32_t formula) const {
    return static_cast<Operator>(table_[formula].back());
  }
  std::span<const uint32_t> OperandsOf(uint32_t formula) const {
    return table_[formula].first(table_[formula].size() - 1);
  }

 private:
  Budget& budget_;
  Interner table_;
};

// Splits the characters into classes, whose members no set of a pattern tells apart.
struct CharClasses {
  struct Span {
    CharRange range;
    uint32_t number;
  };

  CharClasses(const std::vector<CharSet>& sets, Budget& budget) {
    std::vector<char32_t> cuts = {0, kHighSurrogates, kAfterSurrogates, kLastCharacter + 1};
    for (const CharSet& set : sets) {
      for (const CharRange& range : set.ranges())
        cuts.insert(cuts.end(), {range.first, range.last + 1});
    }
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    budget.Spend(2 * cuts.size() * sets.size());
    Interner signatures;
    for (size_t i = 0; i + 1 < cuts.size(); ++i) {
      if (cuts[i] == kHighSurrogates) continue;
      std::vector<uint32_t> owners;
      for (uint32_t set = 0; set < sets.size(); ++set) {
        if (sets[set].Contains(cuts[i])) owners.push_back(set);
      }
      spans.push_back({{cuts[i], cuts[i + 1] - 1}, signatures.Intern(owners)});
      if (signatures.size() > examples.size()) examples.push_back(cuts[i]);
    }
  }

  std::vector<Span> spans;
  std::vector<char32_t> examples;  // One character of each class.
};

class RegexCompiler {
 public:
  RegexCompiler(Regex regex, Budget& budget)
      : regex_(std::move(regex)), budget_(budget), formulas_(budget) {}

  SharedDfa Compile(Anchoring anchoring) && {
    anything_ = Add({Op::kAnything});
    const uint32_t all = AddSet(CharSet::All());
    if (regex_.has_word_boundary) word_set_ = AddSet(WordCharacters());
    uint32_t start = Emit(
        regex_.root, anchoring == Anchoring::kAnywhere ? anything_ : Add({Op::kEnd, anything_}));
    if (anchoring == Anchoring::kAnywhere) {
      start = Add({Op::kSplit, start});
      const uint32_t skip = Add({Op::kCharacter, start, all});
      nodes_[start].other = skip;
    }
    closures_.assign(nodes_.size(), {kUnknown, kUnknown, kUnknown});
    visits_.resize(nodes_.size());
    return Determinize(Closure(start, kAtStart, 0));
  }

 private:
  enum class Op : uint8_t {
    kCharacter,
    kSplit,
    kAhead,
    kNotAhead,
    kBoundary,
    kNoBoundary,
    kStart,
    kEnd,
    kAnything
  };
  enum Context : uint8_t { kAtStart, kAfterWord, kAfterOther };
  static constexpr uint32_t kUnknown = UINT32_MAX;
  static constexpr int kMaxDepth = 200;

  struct Node {
    Op op;
    uint32_t next = 0;
    uint32_t other = 0;  // A character's set, a split's second way, or what is looked for.
  };

  uint32_t AddSet(const CharSet& set) {
    regex_.sets.push_back(set);
    return regex_.sets.size() - 1;
  }

  uint32_t Add(Node node) {
    budget_.Spend(100);
    nodes_.push_back(node);
    return nodes_.size() - 1;
  }

  // Returns a node that matches `part` and goes on to `next`.
  uint32_t Emit(const RegexNode& part, uint32_t next) {
    using Kind = RegexNode::Kind;
    budget_.Spend(10);
    switch (part.kind) {
      case Kind::kCharacter:
        return Add({Op::kCharacter, next, part.set});
      case Kind::kSequence:
        for (size_t i = part.parts.size(); i-- > 0;) next = Emit(part.parts[i], next);
        return next;
      case Kind::kChoice: {
        uint32_t first = Emit(part.parts[0], next);
        for (size_t i = 1; i < part.parts.size(); ++i)
          first = Add({Op::kSplit, first, Emit(part.parts[i], next)});
        return first;
      }
      case Kind::kRepeat:
        return EmitRepeat(part, next);
      case Kind::kLookAhead:
        return Add(
            {part.is_negated ? Op::kNotAhead : Op::kAhead, next, Emit(part.parts[0], anything_)});
      case Kind::kWordBoundary:
        return Add({part.is_negated ? Op::kNoBoundary : Op::kBoundary, next,
                    Add({Op::kCharacter, anything_, word_set_})});
      default:
        return Add({part.kind == Kind::kStart ? Op::kStart : Op::kEnd, next});
    }
  }

  uint32_t EmitRepeat(const RegexNode& repeat, uint32_t next) {
    uint32_t first = next;
    if (repeat.max == kUnbounded) {
      first = Add({Op::kSplit, next});
      const uint32_t body = Emit(repeat.parts[0], first);
      nodes_[first].other = body;
    } else {
      for (uint32_t i = repeat.min; i < repeat.max; ++i)
        first = Add({Op::kSplit, next, Emit(repeat.parts[0], first)});
    }
    for (uint32_t i = 0; i < repeat.min; ++i) first = Emit(repeat.parts[0], first);
    return first;
  }

  static void CheckDepth(int depth) {
    Require(depth <= kMaxDepth, "the pattern's look-aheads and anchors are too intricate");
  }

  // What the rest of the text must be like to match from a node.
  uint32_t Closure(uint32_t start, Context context, int depth) {
    if (closures_[start][context] != kUnknown) return closures_[start][context];
    CheckDepth(depth);
    std::vector<uint32_t> ends;  // The nodes that read or assert, and that splits lead to.
    ++visit_;
    for (std::vector<uint32_t> open = {start}; !open.empty();) {
      const uint32_t id = open.back();
      open.pop_back();
      budget_.Spend(4);
      if (std::exchange(visits_[id], visit_) == visit_) continue;
      const Node& node = nodes_[id];
      if (node.op == Op::kSplit) open.push_back(node.other);
      if (node.op == Op::kSplit || (node.op == Op::kStart && context == kAtStart)) {
        open.push_back(node.next);
      } else if (node.op != Op::kStart) {
        ends.push_back(id);
      }
    }
    for (uint32_t& end : ends) end = FormulaOf(end, context, depth);
    const uint32_t formula = formulas_.Join(Formulas::kOr, ends);
    // Below an assertion, the formula may lack the ways that lead back to that assertion.
    if (depth == 0) closures_[start][context] = formula;
    return formula;
  }

  uint32_t FormulaOf(uint32_t id, Context context, int depth) {
    const Node node = nodes_[id];
    if (node.op == Op::kAnything) return Formulas::kTrue;
    if (node.op == Op::kCharacter) return formulas_.Make(Formulas::kReads, {id});
    // A loop that comes back here without reading adds nothing.
    if (std::ranges::count(assertions_, id) > 0) return Formulas::kFalse;
    assertions_.push_back(id);
    uint32_t condition = node.op == Op::kEnd ? formulas_.Make(Formulas::kAtEnd, {})
                                             : Closure(node.other, context, depth + 1);
    if (node.op == Op::kNotAhead ||
        node.op == (context == kAfterWord ? Op::kBoundary : Op::kNoBoundary))
      condition = formulas_.Not(condition);
    const uint32_t rest = Closure(node.next, context, depth + 1);
    assertions_.pop_back();
    return formulas_.Join(Formulas::kAnd, {condition, rest});
  }

  bool HoldsAtEnd(uint32_t formula, int depth) {
    CheckDepth(depth);
    budget_.Spend(2);
    const Formulas::Operator op = formulas_.OperatorOf(formula);
    if (op == Formulas::kAtEnd || op == Formulas::kReads) return op == Formulas::kAtEnd;
    for (const uint32_t operand : formulas_.OperandsOf(formula)) {
      if (HoldsAtEnd(operand, depth + 1) != (op == Formulas::kAnd)) return op == Formulas::kOr;
    }
    return op != Formulas::kOr;
  }

  // What must hold after `code`, for the formula to hold before it.
  uint32_t Derive(uint32_t formula, char32_t code, Context context, int depth) {
    CheckDepth(depth);
    budget_.Spend(3);
    const Formulas::Operator op = formulas_.OperatorOf(formula);
    if (op == Formulas::kAtEnd) return Formulas::kFalse;
    if (op == Formulas::kReads) {
      const Node& node = nodes_[formulas_.OperandsOf(formula)[0]];
      return regex_.sets[node.other].Contains(code) ? Closure(node.next, context, 0)
                                                    : Formulas::kFalse;
    }
    std::vector<uint32_t> derived;
    for (size_t i = 0; i < formulas_.OperandsOf(formula).size(); ++i) {
      const uint32_t part = Derive(formulas_.OperandsOf(formula)[i], code, context, depth + 1);
      if (op == Formulas::kNot) return formulas_.Not(part);
      if (part == Formulas::kFalse && op == Formulas::kAnd) return part;
      if (part != Formulas::kFalse) derived.push_back(part);
    }
    return formulas_.Join(op, derived);
  }

  SharedDfa Determinize(uint32_t start) {
    const CharClasses classes(regex_.sets, budget_);
    Interner states;
    states.Intern(std::array{start});
    std::vector<uint32_t> targets(classes.examples.size());
    CharDfa dfa;
    while (dfa.size() < states.size()) {
      const uint32_t formula = states[dfa.size()][0];
      budget_.Spend(20 + 2 * classes.spans.size());
      dfa.AddState(HoldsAtEnd(formula, 0));
      for (size_t i = 0; i < targets.size(); ++i) {
        const char32_t code = classes.examples[i];
        const bool is_word = regex_.has_word_boundary && regex_.sets[word_set_].Contains(code);
        const uint32_t next = Derive(formula, code, is_word ? kAfterWord : kAfterOther, 0);
        targets[i] = next == Formulas::kFalse ? kUnknown : states.Intern(std::array{next});
      }
      for (const auto& [range, number] : classes.spans) {
        if (targets[number] != kUnknown) dfa.AddEdge({range.first, range.last, targets[number]});
      }
    }
    return std::move(dfa).Finish();
  }

  Regex regex_;
  Budget& budget_;
  Formulas formulas_;
  std::vector<Node> nodes_;
  uint32_t anything_ = 0;  // The node that matches any rest.
  uint32_t word_set_ = 0;
  std::vector<std::array<uint32_t, 3>> closures_;  // By node and context.
  std::vector<uint32_t> visits_;
  uint32_t visit_ = 0;
  std::vector<uint32_t> assertions_;  // Those whose formulas are being made.
};

}  // namespace

SharedDfa CompileRegex(std::string_view pattern, Anchoring anchoring, Budget& budget) {
  return RegexCompiler(ParseRegex(pattern, budget), budget).Compile(anchoring);
}

}  // namespace paddle_lite::grammar
