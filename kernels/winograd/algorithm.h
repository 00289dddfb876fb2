// What holds for any implementation of F(tile x tile, 3x3), ours or oneDNN's.
#pragma once

#include "systolab/kernels/tensor/convolution.h"

namespace systolab {

void require_winograd_applies(const ConvProblem& problem);  // Unsupported says why not

int64_t winograd_tiles(const ConvShape& shape, int tile);
int64_t winograd_multiplies(const ConvShape& shape, int tile);
double winograd_error_bound(const ConvShape& shape, int tile);  // as ConvInfo::transform_error

}  // namespace systolab
