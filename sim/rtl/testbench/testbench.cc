// The clock and the memory of testbench.sv. Verilator compiles this file when `systolab rtl` runs.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "Vtestbench.h"
#include "Vtestbench__Dpi.h"
#include "protocol.h"

namespace {

systolab::RtlJob job;
systolab::RtlCounts counts;
std::vector<char> inputs, weights;
int64_t cycles_before_streaming = -1;

[[noreturn]] void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(EXIT_FAILURE);
}

void receive(void* target, size_t bytes) {
  if (std::fread(target, 1, bytes, stdin) != bytes) fail("the job is cut short");
}

template <typename Record>
void send(const Record& record) {
  if (std::fwrite(&record, sizeof record, 1, stdout) != 1) std::exit(EXIT_FAILURE);
}

char operand(const std::vector<char>& matrix, int64_t rows, int group, int row, int tap) {
  if (group < 0 || group >= job.groups || row < 0 || row >= rows || tap < 0 || tap >= job.k) {
    fail("the array asked for an operand outside the layer");
  }
  return matrix[(group * rows + row) * job.k + tap];
}

void tick(Vtestbench& bench) {
  bench.clocks = 1 << job.design;
  bench.eval();
  bench.clocks = 0;
  bench.eval();
}

}  // namespace

char read_input(int group, int pixel, int tap) {
  ++counts.input_reads;
  return operand(inputs, job.m, group, pixel, tap);
}

char read_weight(int group, int filter, int tap) {
  ++counts.weight_reads;
  return operand(weights, job.n, group, filter, tap);
}

void record_result(int col, int group, int pixel, int filter, int value, svBit is_final) {
  ++counts.output_writes;
  send(systolab::RtlResult{counts.cycles - cycles_before_streaming, col, group, pixel, filter,
                           value, is_final});
}

int main() {
  receive(&job, sizeof job);
  inputs.resize(job.groups * job.m * job.k);
  weights.resize(job.groups * job.n * job.k);
  receive(inputs.data(), inputs.size());
  receive(weights.data(), weights.size());

  VerilatedContext context;
  context.randReset(2);  // registers start as noise, so one that lacks a needed reset shows
  context.randSeed(1);
  Vtestbench bench(&context);
  bench.groups = job.groups;
  bench.m = job.m;
  bench.n = job.n;
  bench.k = job.k;
  bench.clocks = 0;
  bench.start = 0;
  bench.rst = 1;
  bench.eval();
  tick(bench);
  bench.rst = 0;
  bench.start = 1;
  tick(bench);
  bench.start = 0;

  while ((bench.busy >> job.design & 1) != 0) {
    if (cycles_before_streaming < 0 && (bench.streaming >> job.design & 1) != 0) {
      cycles_before_streaming = counts.cycles;
    }
    if (++counts.cycles > job.cycle_limit) fail("the array doesn't finish");
    tick(bench);
  }
  send(systolab::RtlResult{0, systolab::kNoMoreResults});
  send(counts);
}
