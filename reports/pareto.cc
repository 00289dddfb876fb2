#include "systolab/reports/pareto.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <unordered_map>

#include "systolab/reports/job_rows.h"

namespace systolab {
namespace {

// The front of the last two objectives: as PEs rise, bytes fall.
class Staircase {
 public:
  bool covers(const Objectives& point) const {
    const auto above = least_bytes_.upper_bound(point.pes);
    return above != least_bytes_.begin() && std::prev(above)->second <= point.on_chip_bytes;
  }

  void add(const Objectives& point) {
    if (covers(point)) return;
    auto next = std::next(least_bytes_.insert_or_assign(point.pes, point.on_chip_bytes).first);
    while (next != least_bytes_.end() && next->second >= point.on_chip_bytes) {
      next = least_bytes_.erase(next);
    }
  }

 private:
  std::map<int64_t, int64_t> least_bytes_;
};

// Divide and conquer over distinct points in ascending order, where a point can be beaten only by
// an earlier one. Returns the front in order of energy, which lets one pass over both halves
// settle the second objective and leave two to the staircase.
std::vector<Objectives> front_by_energy(std::span<const Objectives> points) {
  if (points.size() <= 1) return {points.begin(), points.end()};
  const std::vector<Objectives> earlier = front_by_energy(points.first(points.size() / 2));
  const std::vector<Objectives> later = front_by_energy(points.subspan(points.size() / 2));

  std::vector<Objectives> front;
  Staircase staircase;
  auto next = earlier.begin();
  for (const Objectives& point : later) {
    for (; next != earlier.end() && next->energy_pj <= point.energy_pj; ++next) {
      staircase.add(*next);
      front.push_back(*next);
    }
    if (!staircase.covers(point)) front.push_back(point);
  }
  front.insert(front.end(), next, earlier.end());
  return front;
}

std::string work_key(const Row& row) {
  std::string key = std::to_string(row.integer("workload_batch").value_or(1));
  for (const char* part : {"dtype", "layers_digest", "varied", "filter", "workload"}) {
    key.append("\n").append(row.text(part).value_or(""));
  }
  return key;
}

}  // namespace

std::vector<bool> on_pareto_front(const std::vector<Objectives>& points) {
  std::vector<Objectives> distinct = points;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  std::vector<Objectives> front = front_by_energy(distinct);
  std::sort(front.begin(), front.end());

  std::vector<bool> marks(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    marks[i] = std::binary_search(front.begin(), front.end(), points[i]);
  }
  return marks;
}

std::vector<std::vector<size_t>> designs_by_work(const std::vector<Row>& totals) {
  std::vector<std::vector<size_t>> groups;
  std::unordered_map<std::string, size_t> group_of;
  for (size_t i = 0; i < totals.size(); ++i) {
    if (!is_sweep_row(totals[i])) continue;
    const auto [entry, is_new] = group_of.try_emplace(work_key(totals[i]), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

void mark_pareto_fronts(std::vector<Row>& totals) {
  for (std::vector<size_t>& group : designs_by_work(totals)) {
    std::erase_if(group, [&](size_t i) { return !totals[i].has("cycles"); });
    std::vector<Objectives> points;
    points.reserve(group.size());
    for (const size_t i : group) {
      const Row& row = totals[i];
      points.push_back({row.integer("cycles").value_or(0), row.number("energy_pj").value_or(0),
                        row.integer("pes").value_or(0), row.integer("on_chip_bytes").value_or(0)});
    }
    const std::vector<bool> marks = on_pareto_front(points);
    for (size_t i = 0; i < group.size(); ++i) totals[group[i]].set("pareto", bool{marks[i]});
  }
}

}  // namespace systolab
