// The Pareto front of a sweep: cycles, energy, PEs and on-chip storage, all to be made small.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "systolab/reports/row.h"

namespace systolab {

struct Objectives {
  int64_t cycles;
  double energy_pj;
  int64_t pes;
  int64_t on_chip_bytes;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer
  auto operator<=>(const Objectives&) const = default;
};

// For each point, whether no other is as good in all four and better in one. O(n log^2 n).
std::vector<bool> on_pareto_front(const std::vector<Objectives>& points);

// The sweep rows of `totals` by the work that they do (layers, batch, type, varied keys), in the
// order of their first rows. Only designs in one group compete.
std::vector<std::vector<size_t>> designs_by_work(const std::vector<Row>& totals);

// Sets `pareto` in each sweep row that has figures.
void mark_pareto_fronts(std::vector<Row>& totals);

}  // namespace systolab
