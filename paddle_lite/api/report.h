// A closer look at how a model does on test data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "paddle_lite/api/model.h"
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

  struct WorstRow {
    std::string place;  // "file:line", an image's path, or a sample's index.
    std::string actual;
    std::string predicted;
    double error = 0;  // The negative log-probability of its class, or its mean absolute error.
    std::vector<std::pair<std::string, std::string>> fields = {};  // Its inputs, by column.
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
};

// Like Model::Test. It reads the data once, so that may be a pipe.
TestReport MakeTestReport(const Model& model, const std::string& data, int batch_size = 0,
                          const std::string& exclude = "");

}  // namespace paddle_lite
