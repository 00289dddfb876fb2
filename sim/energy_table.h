// What each event costs, in picojoules. docs/energy.md gives the source of every constant.
#pragma once

#include <string>

namespace systolab {

struct EnergyTable {
  std::string name;
  double int8_multiply_pj, int32_add_pj, fp32_multiply_pj, fp32_add_pj;
  double register_byte_pj;  // writing one byte of a PE register
  // Memory rows are for one 64-bit access.
  double sram_8kib_pj, sram_32kib_pj, sram_1mib_pj, dram_pj;
};

EnergyTable energy_table_45nm();
EnergyTable energy_table_7nm();

}  // namespace systolab
