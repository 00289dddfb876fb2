// Statistics of timing samples.
#pragma once

#include <vector>

namespace systolab {

double median_of(std::vector<double> samples);                        // NaN for none
double coefficient_of_variation(const std::vector<double>& samples);  // NaN for fewer than two

}  // namespace systolab
