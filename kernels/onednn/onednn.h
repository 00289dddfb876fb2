// The fastest CPU peer. Unsupported in a build that didn't find oneDNN.
#pragma once

#include <memory>

#include "systolab/kernels/tensor/convolution.h"

namespace systolab {

// oneDNN without its Winograd transform, in whichever formulation and formats run fastest here.
std::unique_ptr<Convolution> make_onednn(const ConvProblem& problem);

}  // namespace systolab
