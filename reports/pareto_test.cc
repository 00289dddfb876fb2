#include "systolab/reports/pareto.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace systolab {
namespace {

bool beats(const Objectives& one, const Objectives& other) {
  return one != other && one.cycles <= other.cycles && one.energy_pj <= other.energy_pj &&
         one.pes <= other.pes && one.on_chip_bytes <= other.on_chip_bytes;
}

TEST(Pareto, MatchesTheDefinitionWithManyTiesAndFew) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto draw = [&] { return static_cast<int64_t>(random() % (2 + trial % 30)); };
    std::vector<Objectives> points(trial % 100);
    for (Objectives& point : points) point = {draw(), static_cast<double>(draw()), draw(), draw()};
    const std::vector<bool> marks = on_pareto_front(points);
    for (size_t i = 0; i < points.size(); ++i) {
      const auto beats_it = [&](const Objectives& other) { return beats(other, points[i]); };
      ASSERT_EQ(marks[i], std::ranges::none_of(points, beats_it)) << "trial " << trial;
    }
  }
}

}  // namespace
}  // namespace systolab
