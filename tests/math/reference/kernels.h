// Helpers for the reference kernels, which read and write matrices of any type as doubles.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "math/backend.h"

namespace paddle_lite::reference {

using Vector = std::vector<double>;

double At(const Matrix& matrix, int64_t row, int64_t col);
// `absent` stands in for every element of an absent matrix.
double AtOr(double absent, const Matrix& matrix, int64_t row, int64_t col);
int64_t IntegerAt(const Matrix& matrix, int64_t row = 0, int64_t col = 0);
// Every `step`th element of a row, from number `first` on.
Vector RowOf(const Matrix& matrix, int64_t row, int64_t first = 0, int64_t step = 1);

// Does nothing to an absent matrix.
void Put(const Destination& matrix, int64_t row, int64_t col, double value);

// Puts formula(row, col) in every element of `matrix`.
template <typename Formula>
void PutEach(const Destination& matrix, const Formula& formula) {
  for (int64_t row = 0; row < matrix.rows(); ++row) {
    for (int64_t col = 0; col < matrix.cols(); ++col) Put(matrix, row, col, formula(row, col));
  }
}

// term(0) + ... + term(count - 1)
template <typename Term>
double SumOf(int64_t count, const Term& term) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

struct Step {
  int64_t sequence;
  int64_t number;  // The step's index within its sequence.
  int64_t length;  // The length of its sequence.
  int64_t row;
  int64_t start;  // The first row of its sequence.
  int64_t past;
};

template <typename Body>
void ForEachStep(const Sequences& sequences, const Body& body) {
  for (int64_t i = 0; i < sequences.count(); ++i) {
    const int64_t start = IntegerAt(sequences.offsets, 0, i);
    const int64_t length = IntegerAt(sequences.offsets, 0, i + 1) - start;
    const int64_t past = sequences.pasts ? IntegerAt(sequences.pasts, 0, i) : sequences.past;
    for (int64_t step = 0; step < length; ++step)
      body(Step{i, step, length, start + step, start, past});
  }
}

double Dot(const Vector& a, const Vector& b);
Vector LogSoftmax(Vector x);

double Activated(Activation activation, double x);
// `kept` is as in op::ActivateBackward.
double ActivationGradient(Activation activation, double kept, double dy);

std::unique_ptr<op::BatchNormKernels> MakeBatchNormKernels();
std::unique_ptr<op::ConvKernels> MakeConvKernels();
std::unique_ptr<op::PoolKernels> MakePoolKernels();
std::unique_ptr<op::ElementwiseKernels> MakeElementwiseKernels();
std::unique_ptr<op::LinearKernels> MakeLinearKernels();
std::unique_ptr<op::LossKernels> MakeLossKernels();
std::unique_ptr<op::NormKernels> MakeNormKernels();
std::unique_ptr<op::RandomKernels> MakeRandomKernels();
std::unique_ptr<op::RetrievalKernels> MakeRetrievalKernels();
std::unique_ptr<op::TableKernels> MakeTableKernels();
std::unique_ptr<op::UpdateKernels> MakeUpdateKernels();
std::unique_ptr<op::AttentionKernels> MakeAttentionKernels();
std::unique_ptr<op::RecurrentKernels> MakeRecurrentKernels();
std::unique_ptr<op::StepKernels> MakeStepKernels();

}  // namespace paddle_lite::reference
