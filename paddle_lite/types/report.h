#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/types/training.h"

namespace paddle_lite {

// Everything but `evaluation` is about the first loss, and is empty unless that compares each
// sample with one class or with numbers.
struct TestReport {
  struct ClassScore {
    std::string name;
    int64_t samples = 0;
    double precision = 0;  // NaN if the class is never predicted.
    double recall = 0;     // NaN if it has no samples.
    double f1 = 0;
  };

  struct Confusion {
    std::string actual;
    std::string predicted;
    int64_t count = 0;
  };

  // The samples whose probability lies in one tenth of the range. With two classes it is that of
  // `calibrated_class`, and otherwise that of the predicted class.
  struct CalibrationBin {
    int64_t samples = 0;
    double predicted = 0;  // Their mean probability.
    double actual = 0;     // The share of them that have the class.
  };

  // What flagging the samples whose probability is at least `threshold` achieves.
  struct CurvePoint {
    double threshold = 0;
    double precision = 0;
    double recall = 0;
  };

  // How well the probability of one class finds its samples: the second class if there are two,
  // and otherwise the rarest.
  struct PrecisionRecall {
    std::string name;
    double share = 0;  // Of the samples that have the class.
    double average_precision = 0;
    std::vector<CurvePoint> points = {};  // About a hundred, by rising recall.
  };

  struct WorstRow {
    std::string place;  // "file:line", an image's path, or a sample's index.
    std::string actual;
    std::string predicted;
    double error = 0;  // The negative log-probability of its class, or its mean absolute error.
    std::vector<std::pair<std::string, std::string>> fields = {};  // Its inputs, by column.
  };

  // One step of a forecast's horizon. What does not apply is NaN.
  struct HorizonStep {
    double mae = 0;
    double baseline_mae = 0;
    double coverage = 0;
  };

  // `low` and `high` are the outer quantiles.
  struct ForecastPoint {
    double actual = 0;
    double low = 0;
    double forecast = 0;
    double high = 0;
  };

  // The latest forecasts of one series, each of which starts where the one before it ends.
  struct ForecastPlot {
    std::string series;
    std::vector<std::string> origins = {};  // The time that each was made at.
    std::vector<ForecastPoint> points = {};
  };

  Evaluation evaluation;
  // A trivial guess, in words, and its metrics.
  std::string baseline = {};
  std::vector<std::pair<std::string, double>> baseline_metrics = {};

  std::vector<ClassScore> classes = {};
  std::vector<Confusion> confusions = {};  // The commonest, first.
  std::string calibrated_class = {};
  std::vector<CalibrationBin> calibration = {};
  std::optional<double> calibration_error = {};  // The expected calibration error (ECE).

  std::optional<double> r2 = {};
  std::vector<std::pair<double, double>> points = {};  // A sample of targets with their estimates.

  std::vector<WorstRow> worst_rows = {};
  // Permutation importance: how much `importance_metric` rises when a column's values are shuffled
  // among the rows. The most important column comes first.
  std::string importance_metric = {};
  std::vector<std::pair<std::string, double>> importance = {};

  std::optional<PrecisionRecall> precision_recall = {};  // For up to 20 classes.
  std::optional<double> threshold = {};                  // The model's decision threshold.

  std::vector<HorizonStep> horizon = {};
  std::vector<ForecastPlot> forecast_plots = {};  // Of the first few series.
};

}  // namespace paddle_lite
