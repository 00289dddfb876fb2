// A workload is a named list of layers, whichever kind of file it came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "systolab/kernels/tensor/conv_shape.h"

namespace systolab {

struct Layer {
  std::string name;
  ConvShape shape;
  int64_t repeat = 1;  // how often the layer occurs in its network
};

struct Workload {
  std::string name;
  std::vector<Layer> layers;
};

}  // namespace systolab
