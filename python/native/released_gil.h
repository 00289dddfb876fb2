// How C++ work shares a process with the interpreter.
#pragma once

#include <nanobind/nanobind.h>

#include <mutex>

namespace systolab {

// While one lives, other Python threads run, and poll_interrupt_hook() throws what Python's signal
// handlers raise, such as KeyboardInterrupt.
class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

  // Waits for, and keeps, what the process has only one of: Google Benchmark's registry, the
  // forced SIMD target, and the signal handlers that save an unfinished job.
  void claim_process();

 private:
  void (*earlier_hook_)();
  nanobind::gil_scoped_release release_;
  std::unique_lock<std::timed_mutex> process_;
};

}  // namespace systolab
