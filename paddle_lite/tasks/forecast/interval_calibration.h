#pragma once

#include "paddle_lite/training/evaluator.h"

namespace paddle_lite {

// Split conformal calibration of each forecast's intervals. For each step of the horizon, it finds
// how much an interval has to be widened around its center to cover its share of the held-out
// windows, and gives those factors to the target's encoder. Returns whether there was any forecast.
bool CalibrateIntervals(const Network& network, Evaluator& evaluator, BatchSource& held_out,
                        int64_t training_windows, int batch_size, const Ranks& ranks);

// Encoders for a second model, which the calibration of the first leaves as they are.
Encoders WithOwnCalibration(Encoders encoders);

}  // namespace paddle_lite
