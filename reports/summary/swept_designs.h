// A sweep's rows, sorted into the groups that its summary speaks of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "systolab/reports/summary/contest.h"

namespace systolab {

// The designs that ran the same layers, and so compete.
struct SweptWork {
  std::vector<const Row*> designs;
  Entrants best_of_dataflow;     // in the order of SweptWorkload::dataflows
  const Row* fastest = nullptr;  // null if every design was skipped
  std::string layer_names;
};

// One workload in one type, with a variant for each value of --batch and --vary.
struct SweptWorkload {
  std::vector<std::string> dataflows;
  std::vector<SweptWork> variants;
};

std::vector<SweptWorkload> swept_workloads(const std::vector<Row>& totals);

// Those that have figures, by cycles, then PEs, energy and storage.
std::vector<const Row*> by_merit(const std::vector<const Row*>& designs);

// The winner if every design had the overlap setting that the fastest one has not.
struct OtherOverlap {
  bool overlap = false;
  std::string winners;  // "ws", or "ws=is"; empty if unknown
  int64_t cycles = 0;
  bool flips = false;
};
OtherOverlap under_other_overlap(const SweptWork& work);

// Which hardware settings, besides the array's size, differ between a workload's designs.
class SweptSettings {
 public:
  explicit SweptSettings(const SweptWorkload& workload);

  const std::vector<std::string_view>& swept() const { return swept_; }
  const std::string& fixed_text() const { return fixed_text_; }  // ", overlap off, buffer_kib 64"
  std::string hardware_text(const Row& design) const;            // "64x32 (overlap on)"

 private:
  std::vector<std::string_view> swept_;
  std::string fixed_text_;
};

std::string setting_text(const Row& design, std::string_view key);  // "unlimited" if absent
std::string variant_text(const Row& row);                           // "channels=64,batch=8"

// "os, then ws from channels=64", or "ws throughout"
std::string winner_changes_text(const std::vector<SweptWork>& variants);
// "overlap on the winner flips to ws, at 1,799,575 cycles"; empty if unknown.
std::string other_overlap_text(const SweptWork& work);

void add_sweep_sections(const SweptWorkload& workload, size_t most_front_lines, Sections& sections);

}  // namespace systolab
