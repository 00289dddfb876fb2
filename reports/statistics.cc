#include "systolab/reports/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace systolab {

double median_of(std::vector<double> samples) {
  if (samples.empty()) return NAN;
  std::ranges::sort(samples);
  return std::midpoint(samples[(samples.size() - 1) / 2], samples[samples.size() / 2]);
}

double coefficient_of_variation(const std::vector<double>& samples) {
  if (samples.size() < 2) return NAN;
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares / (count - 1)) / mean;
}

}  // namespace systolab
