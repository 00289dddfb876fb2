// Lets a program that embeds us stop work inside one layer, where no InterruptCheck is passed.
// A loop that can run for seconds polls, outside any parallel region; the hook stops it by
// throwing.
#pragma once

namespace systolab {

inline thread_local void (*interrupt_hook)() = nullptr;

inline void poll_interrupt_hook() {
  if (interrupt_hook != nullptr) interrupt_hook();
}

}  // namespace systolab
