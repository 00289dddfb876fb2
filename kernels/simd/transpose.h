#pragma once

#include <cstddef>
#include <cstdint>

namespace systolab {

// target[column * target_pitch + row] = source[row * source_pitch + column], in 32-bit words. May
// read up to a vector past the end of a source row.
void transpose_words(const std::byte* source, int64_t source_pitch, int64_t rows, int64_t columns,
                     std::byte* target, int64_t target_pitch);

}  // namespace systolab
