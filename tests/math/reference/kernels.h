// What the reference kernels are written in: matrices of any type, read and written as doubles.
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

double Dot(const Vector& a, const Vector& b);
Vector LogSoftmax(Vector x);

double Activated(Activation activation, double x);
// `kept` is as in op::ActivateBackward.
double ActivationGradient(Activation activation, double kept, double dy);

std::unique_ptr<op::ElementwiseKernels> MakeElementwiseKernels();
std::unique_ptr<op::LinearKernels> MakeLinearKernels();
std::unique_ptr<op::LossKernels> MakeLossKernels();
std::unique_ptr<op::NormKernels> MakeNormKernels();
std::unique_ptr<op::RandomKernels> MakeRandomKernels();
std::unique_ptr<op::RetrievalKernels> MakeRetrievalKernels();
std::unique_ptr<op::TableKernels> MakeTableKernels();
std::unique_ptr<op::UpdateKernels> MakeUpdateKernels();

}  // namespace paddle_lite::reference
