// The fastest CPU peer, at its best: the first prepare() of a problem times every formulation and
// format that oneDNN has for it, reorders of activations included, and keeps the fastest that is
// exact. Without VNNI its int8 kernels are not: they drop a weight's lowest bit or saturate.
// Unsupported in a build that didn't find oneDNN.
#pragma once

#include <memory>

#include "systolab/kernels/tensor/convolution.h"

namespace systolab {

std::unique_ptr<Convolution> make_onednn(const ConvProblem& problem);  // no Winograd transform
std::unique_ptr<Convolution> make_onednn_winograd(const ConvProblem& problem);

}  // namespace systolab
