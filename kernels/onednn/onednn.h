// The fastest CPU peer, at its best: the first prepare() of a problem times every formulation and
// format that oneDNN has for it, reorders of activations included, and keeps the fastest that is
// exact. Unsupported in a build that didn't find oneDNN.
#pragma once

#include <memory>

#include "systolab/kernels/tensor/convolution.h"

namespace systolab {

std::unique_ptr<Convolution> make_onednn(const ConvProblem& problem);  // no Winograd transform
std::unique_ptr<Convolution> make_onednn_winograd(const ConvProblem& problem);

// As make_onednn(), but also admits the int8 kernels that oneDNN has for CPUs without VNNI, which
// drop the lowest bit of each weight or saturate. Only for measuring what exactness costs.
std::unique_ptr<Convolution> make_onednn_inexact(const ConvProblem& problem);

}  // namespace systolab
