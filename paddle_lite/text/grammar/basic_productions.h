// The productions that know nothing of JSON.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

// One of several strings of bytes. Thousands of them cost little more than one.
class LiteralsProduction : public Production {
 public:
  explicit LiteralsProduction(std::vector<std::string> texts);

  const std::vector<std::string>& texts() const { return texts_; }

  bool IsSatisfiable(const Satisfiable&) const override { return !texts_.empty(); }
  bool Expand(const Frame& frame, Moves& moves) const override;
  bool Read(Frame& frame, uint8_t byte, StateTable& table) const override;

 private:
  std::vector<std::string> texts_;  // In order, and without duplicates.
};

class SequenceProduction : public Production {
 public:
  explicit SequenceProduction(std::vector<RuleId> parts) : parts_(std::move(parts)) {}

  bool IsSatisfiable(const Satisfiable& rules) const override;
  bool Expand(const Frame& frame, Moves& moves) const override;

 private:
  std::vector<RuleId> parts_;
};

class ChoiceProduction : public Production {
 public:
  explicit ChoiceProduction(std::vector<RuleId> choices) : choices_(std::move(choices)) {}

  bool IsSatisfiable(const Satisfiable& rules) const override;
  void Prune(const Satisfiable& rules) override;
  bool Expand(const Frame& frame, Moves& moves) const override;

 private:
  std::vector<RuleId> choices_;
};

// A rule any number of times.
class RepeatProduction : public Production {
 public:
  explicit RepeatProduction(RuleId rule) : rule_(rule) {}

  bool IsSatisfiable(const Satisfiable&) const override { return true; }
  void Prune(const Satisfiable& rules) override { can_repeat_ = rules[rule_]; }
  bool Expand(const Frame& frame, Moves& moves) const override;

 private:
  RuleId rule_;
  bool can_repeat_ = true;
};

}  // namespace paddle_lite::grammar
