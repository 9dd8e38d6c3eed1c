// Matrix products with a packed weight. A kernel file includes this in each instruction set's
// namespace, and packed_product.cc defines it for each.

// For a Gemm whose b is packed and transposed, on `tasks` threads.
void MultiplyByPackedWeight(Context& context, const op::Gemm& op, int tasks);

// Writes the transpose of a block of a packed weight: kGroupSize of its columns from `first_col`,
// which is a multiple of that. The block's rows start at a panel, and `to` gets whole panels.
void UnpackTransposed(const Matrix& weight, Range rows, int64_t first_col, const Matrix& to);
