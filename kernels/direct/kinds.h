// The ways that `direct` lays a layer over the lanes of a vector. make_direct() chooses.
#pragma once

#include <memory>

#include "kernels/direct/dense_plan.h"

namespace systolab {

// Lanes are filters of one group. Takes every problem.
std::unique_ptr<Convolution> make_dense_direct(const ConvProblem& problem,
                                               const TileKernels& kernels,
                                               Blocking blocking = Blocking::kUsual);

// Lanes are filters of several groups: depthwise layers and narrow groups in NHWC. Null for others.
std::unique_ptr<Convolution> make_groupwise_direct(const ConvProblem& problem, int64_t lanes);

// Lanes are channels: depthwise 3x3 layers of stride 1 or 2 in NHWC. Null for others.
enum class Sliding { kAlongRows, kAcrossChannels };
std::unique_ptr<Convolution> make_sliding_bands(const ConvProblem& problem, int64_t lanes,
                                                Sliding way);

bool outgrows_level2(const ConvShape& shape);  // its input as floats, twice over

// Lanes are pixels of a row: the same layers in NCHW, unless they are padded widely. Null for
// others.
std::unique_ptr<Convolution> make_sliding_down_planes(const ConvProblem& problem);

// Lanes are pixels of a row: depthwise layers in NCHW. Null for others.
std::unique_ptr<Convolution> make_planar_direct(const ConvProblem& problem, int64_t lanes);

// Lanes are pixels of a plane: float layers in NCHW that are 1x1 or have few taps. Null for others.
std::unique_ptr<Convolution> make_pixel_lanes_direct(const ConvProblem& problem,
                                                     const TileKernels& kernels, Blocking blocking);

// Weights as the groupwise and planar kernels take them: floats, or each int8 as the int16 pair
// (w, 0), which multiplies an input that is widened to int32.
Tensor weights_as_lanes(const Tensor& weights);

}  // namespace systolab
