// The operands and results as the array's edges see them: for each group, one contiguous line for
// every row or column that is fed or read. i8 is widened to 32 bits, the width of a lane.
#pragma once

#include "systolab/kernels/tensor/convolution.h"
#include "systolab/sim/mapping.h"

namespace systolab {

class EdgeMatrix {
 public:
  // Lines are indexed by `across` and run along `along`. Allocates nothing yet.
  EdgeMatrix(const Mapping& mapping, Axis across, Axis along);

  void allocate(DType operands) { values_ = Tensor(output_dtype(operands), dims_); }
  int64_t size_bytes() const { return checked_product({element_count(dims_), 4}, "the workspace"); }

  template <typename T>
  T* line(int64_t group, int64_t index) {
    return values_.data<T>() + (group * dims_[1] + index) * dims_[2];
  }

  void expand_input(const ConvProblem& problem, const Tensor& input);  // img2col
  void pack_weights(const ConvShape& shape, const Tensor& oihw);
  void write_output(const ConvProblem& problem, Tensor& output) const;

 private:
  int64_t stride(Axis axis) const { return axis == along_ ? 1 : dims_[2]; }

  Axis along_;
  Dims dims_;
  Tensor values_;
};

struct EdgeMatrices {
  explicit EdgeMatrices(const Mapping& mapping)
      : left(mapping, mapping.on_rows, mapping.in_time),
        top(mapping, mapping.on_cols, kKAxis),
        bottom(mapping, mapping.on_cols, mapping.holds_sums() ? mapping.on_rows : mapping.in_time),
        inputs_on_top(mapping.on_cols == kMAxis) {}

  EdgeMatrix& inputs() { return inputs_on_top ? top : left; }
  EdgeMatrix& weights() { return inputs_on_top ? left : top; }

  EdgeMatrix left, top, bottom;
  bool inputs_on_top;
};

}  // namespace systolab
