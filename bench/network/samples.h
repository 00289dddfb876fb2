// An input with more samples than the model's batch is cut along its first axis, and the outputs
// of the runs are joined along theirs.
#pragma once

#include <vector>

#include "systolab/bench/onnx/input_sizes.h"

namespace systolab {

// A last run that is short of samples repeats the last one.
std::vector<Tensor> inputs_of_run(const std::vector<GivenInput>& given, const SampleRuns& runs,
                                  int64_t run);

// Of an output over all runs. At batch 1, one that doesn't start with the batch gains an axis for
// the samples; at another batch that is an InputError.
TensorType joined_type(const ProgramTensor& output, const SampleRuns& runs);

void join_output(const Tensor& of_run, int64_t run, Tensor& joined);

}  // namespace systolab
