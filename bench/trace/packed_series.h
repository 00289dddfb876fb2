// The page's data, made small. From one cycle to the next most of a PE's numbers stay or change
// just as its neighbours' do, so a series holds those changes, with a run of equal ones written
// as [change, count]. page/recording.js unpacks it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace systolab {

// One number for each of `places` in each cycle.
class PackedSeries {
 public:
  explicit PackedSeries(int64_t places) : previous_(static_cast<size_t>(places)) {}

  // For each place in turn, cycle after cycle.
  void add(int64_t value);
  void add_unchanged() { add(previous_[place_]); }  // the cheapest value where any would do

  std::string json() const;

 private:
  std::string run_text() const;

  std::vector<int64_t> previous_;
  size_t place_ = 0;
  std::string finished_runs_;
  int64_t change_ = 0, count_ = 0;
  bool wide_ = false;  // some value needs more than 32 bits
};

}  // namespace systolab
