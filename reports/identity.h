// What makes two rows the same measurement: workload, layer, implementation, type and every
// setting. merge, compare, export and --resume all match rows by it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "systolab/reports/row.h"

namespace systolab {

struct IdentitySetting {
  std::string_view key;
  std::string_view usual;  // left out of names; changing one would rename every dashboard's series
};

// The accelerator's, but for `rows` and `cols`.
std::span<const IdentitySetting> hardware_identity_settings();

// A row of the accelerator, whose cycles are simulated; otherwise a CPU kernel's.
inline bool is_array_row(const Row& row) { return row.has("rows"); }

// "resnet18/conv1/ws/f32/32x32/overlap=on", with "total" for the layer in a total. A setting at
// its default is left out, so that names survive the addition of settings; so is layer_index,
// which changes when a layer is inserted.
std::string identity_of(const Row& row);

// The same without the layer: shared by a total and the rows that it adds up.
std::string series_of(const Row& row);

// The type and the settings alone: "f32/32x32/overlap=on".
std::string settings_of(const Row& row);

// The keys of `row` that series_of() reads.
Row series_keys(const Row& row);

}  // namespace systolab
