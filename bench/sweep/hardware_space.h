// Every combination of the swept hardware flags that fits the PE budget, by index.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "systolab/bench/cli/arguments.h"
#include "systolab/bench/hardware/settings.h"
#include "systolab/bench/jobs/fingerprint.h"

namespace systolab {

class HardwareSpace {
 public:
  explicit HardwareSpace(const Arguments& arguments);

  const std::vector<Dataflow>& dataflows() const { return base_.dataflows; }
  const std::vector<DType>& dtypes() const { return dtypes_; }

  // A double, since the flags can ask for more than any integer holds.
  double size() const;
  Hardware at(int64_t index) const;

  void add_to(Fingerprint& fingerprint) const;

 private:
  // Arrays of one height. Their widths are consecutive in cols_, so no list of pairs is needed.
  struct ArrayRun {
    int64_t rows, first_col, first_index;
  };
  struct SweptSetting {
    const HardwareSetting* setting;
    std::vector<std::string> values;
  };

  void add_run(int64_t rows, int64_t first_col, int64_t count);
  void list_arrays(const Arguments& arguments, int64_t max_pes);
  void cross_sides(const Arguments& arguments, int64_t max_pes);
  void add_setting(const HardwareSetting& setting, const std::vector<std::string>& items);

  HardwareSpec base_;
  std::vector<DType> dtypes_;
  std::vector<int64_t> cols_;
  std::vector<ArrayRun> runs_;
  int64_t arrays_ = 0;
  std::vector<SweptSetting> settings_;
};

}  // namespace systolab
