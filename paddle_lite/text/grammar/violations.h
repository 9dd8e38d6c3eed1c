#pragma once

#include "paddle_lite/text/grammar/shape.h"

namespace paddle_lite::grammar {

// The ways in which a value that fits `shape` can fail a keyword of `other`, which must allow all
// its types. This ignores other.excluded. It refuses `keyword` if shapes cannot express a way.
Shapes FindViolations(const Shape& shape, const Shape& other, const SchemaNode& keyword,
                      Budget& budget);

}  // namespace paddle_lite::grammar
