// What the test bench reads and writes, as raw structs: both ends run on one machine.
//   in:  an RtlJob, the inputs as [group][m][k], the weights as [group][n][k]
//   out: RtlResults in order of cycle and column, one with col = kNoMoreResults, then RtlCounts
#pragma once

#include <cstdint>

namespace systolab {

struct RtlJob {
  int64_t design;  // a bit of the bench's DESIGNS
  int64_t groups, m, n, k;
  int64_t cycle_limit;  // stops a faulty array that would never finish
};

inline constexpr int64_t kNoMoreResults = -1;

struct RtlResult {
  int64_t cycle;  // numbered as in a trace
  int64_t col, group, m, n, value, final;

  bool operator==(const RtlResult&) const = default;
};

struct RtlCounts {
  int64_t cycles, input_reads, weight_reads, output_writes;
};

}  // namespace systolab
