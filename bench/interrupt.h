#pragma once

#include <functional>

namespace systolab {

// Long work calls this between layers. It stops the work by throwing, as Python's Ctrl-C does.
using InterruptCheck = std::function<void()>;

inline void never_interrupt() {}

}  // namespace systolab
