// One optimizer step for one weight. See all-inl.h.

// A weight and its optimizer state. A rule ignores the fields that it does not use.
struct WeightState {
  Real value;
  Real mean;
  Real square;
};

template <UpdateKind kKind>
PADDLE_LITE_FORMULA WeightState Updated(const UpdateRule& rule, const StepRates& rates,
                                        WeightState weight, Real gradient) {
  if (rule.clip_value < INFINITY) {
    gradient = Select(gradient < -rule.clip_value, -rule.clip_value,
                      Select(rule.clip_value < gradient, rule.clip_value, gradient));
  }
  gradient = gradient + rule.weight_decay * weight.value;

  Real direction = gradient;
  if constexpr (kKind == UpdateKind::kSgd) {
    if (rule.momentum != 0) {
      weight.mean = rule.momentum * weight.mean + gradient;
      direction = rule.nesterov ? gradient + rule.momentum * weight.mean : weight.mean;
    }
  } else if constexpr (kKind == UpdateKind::kAdagrad) {
    weight.square = weight.square + gradient * gradient;
    direction = gradient / (Sqrt(weight.square) + rule.epsilon);
  } else if constexpr (kKind == UpdateKind::kRmsProp) {
    weight.square = weight.square + rule.square_rate * (gradient * gradient - weight.square);
    direction = gradient / (Sqrt(weight.square) + rule.epsilon);
    if (rule.momentum != 0) direction = weight.mean = rule.momentum * weight.mean + direction;
  } else {
    weight.mean = weight.mean + rule.mean_rate * (gradient - weight.mean);
    weight.square = weight.square + rule.square_rate * (gradient * gradient - weight.square);
    direction = rates.mean_correction * weight.mean /
                (rates.root_correction * Sqrt(weight.square) + rule.epsilon);
  }
  weight.value =
      weight.value - rates.learning_rate * (direction + rule.decoupled_decay * weight.value);
  return weight;
}
