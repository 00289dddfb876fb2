#include "systolab/bench/network/samples.h"

#include <fmt/core.h>

#include <algorithm>

#include "systolab/kernels/tensor/error.h"
#include "systolab/sim/vector_unit/strided.h"

namespace systolab {

std::vector<Tensor> inputs_of_run(const std::vector<GivenInput>& given, const SampleRuns& runs,
                                  int64_t run) {
  const auto sample = [&](int64_t place) {
    return std::min(run * runs.batch + place, runs.samples - 1);
  };
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < given.size(); ++i) {
    inputs.push_back(runs.is_cut[i] ? take(given[i].values, 0, runs.batch, sample)
                                    : given[i].values.clone());
  }
  return inputs;
}

TensorType joined_type(const ProgramTensor& output, const SampleRuns& runs) {
  TensorType type = *output.type;
  if (runs.count() == 1) return type;
  if (!type.dims.empty() && type.dims[0] == runs.batch) {
    type.dims[0] = runs.samples;
  } else if (runs.batch == 1) {
    type.dims.insert(type.dims.begin(), runs.samples);
  } else {
    throw InputError(
        fmt::format("the input has {} samples for a batch of {}, but output '{}' is [{}] and can't "
                    "be joined along a batch axis",
                    runs.samples, runs.batch, output.name, format_dims(type.dims)));
  }
  return type;
}

void join_output(const Tensor& of_run, int64_t run, Tensor& joined) {
  const int64_t start = run * of_run.size_bytes();
  std::copy_n(of_run.bytes(), std::min(of_run.size_bytes(), joined.size_bytes() - start),
              joined.bytes() + start);
}

}  // namespace systolab
