// Reads JSON values that must all differ, such as the items of an array with uniqueItems.
//
// The values' rule must be canonical: apart from optional spaces, equal values have equal texts.
// The frame that reads them keeps the rule's state in `inner`, and the texts so far in `memory`.
// These functions own those two fields and `detail`.
#pragma once

#include <cstdint>

#include "paddle_lite/text/grammar/production.h"

namespace paddle_lite::grammar {

// Starts a value. Returns false if the rule has no new one left.
bool BeginDistinctValue(RuleId rule, Frame& frame, StateTable& table);
// Returns false if no new value goes on with this byte.
bool ReadDistinctValue(Frame& frame, uint8_t byte, StateTable& table);
// Returns false if the value is incomplete or not new.
bool EndDistinctValue(Frame& frame, StateTable& table);
// Whether the frame is in a value that so far looks like an earlier one.
bool MayRepeatValue(const Frame& frame);
// These are Production's ReachIn and Coarsen. The first is for a frame that the second gave.
Reach ReachInDistinctValue(const Frame& frame, const CharSet& alphabet, uint32_t most,
                           const StateTable& table);
Frame ForgetDistinctValues(Frame frame, uint32_t forgotten);

// Whether at least so many different values fit the rule.
bool HasDistinctValues(RuleId rule, uint32_t count, StateTable& table);

}  // namespace paddle_lite::grammar
