// The element-wise formulas, written once for every device.
//
// A back end includes this file inside its own namespace, once for each instruction set, so these
// files have neither guards nor namespaces. Before that, it includes math/backend.h and defines:
//   - PADDLE_LITE_FORMULA, which marks a function as inlined device code;
//   - Real, which is a float or a vector of floats, with arithmetic and comparisons;
//   - Select(condition, a, b), Abs, Sqrt, Exp, ExpOfNonPositive, Log1p, Tanh and Erfc on Real.
// Formulas use Select rather than a maximum, because hardware maximum instructions drop NaN.

#include "math/formulas/activations-inl.h"
#include "math/formulas/cells-inl.h"
#include "math/formulas/norms-inl.h"
#include "math/formulas/pair_losses-inl.h"
#include "math/formulas/update_rules-inl.h"
