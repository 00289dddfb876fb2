#include "kernels/img2col/openblas.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "kernels/host/simd_target.h"
#include "kernels/host/threads.h"

namespace systolab {
namespace {

constexpr const char* kCoreVariable = "OPENBLAS_CORETYPE";

struct OpenBlasCore {
  const char* name;
  std::string_view simd_target;
};

constexpr std::array<OpenBlasCore, 12> kOpenBlasCores = {{{"SkylakeX", "AVX3"},
                                                          {"Cooperlake", "AVX3"},
                                                          {"SapphireRapids", "AVX3"},
                                                          {"Haswell", "AVX2"},
                                                          {"Zen", "AVX2"},
                                                          {"Sandybridge", "AVX"},
                                                          {"Nehalem", "SSE4"},
                                                          {"Penryn", "SSE4"},
                                                          {"Core2", "SSSE3"},
                                                          {"Atom", "SSSE3"},
                                                          {"Barcelona", "SSE3"},
                                                          {"Prescott", "SSE3"}}};

const char* core_for_simd_target() {
#ifdef __x86_64__
  if (simd_vector_bytes() == 64) return "SkylakeX";
  if (simd_vector_bytes() == 32) return "Haswell";
  // It knows the old CPUs by itself.
  if (simd_target_is_forced()) return simd_vector_bytes() == 16 ? "Nehalem" : "Prescott";
#endif
  return nullptr;
}

std::string simd_target_of_core(const std::string& name) {
  for (const OpenBlasCore& core : kOpenBlasCores) {
    if (name == core.name) return std::string(core.simd_target);
  }
  return name;
}

void* open_openblas() {
  // A value that is already set is somebody's choice.
  const char* core = std::getenv(kCoreVariable) == nullptr ? core_for_simd_target() : nullptr;
  if (core != nullptr) setenv(kCoreVariable, core, 1);
  void* library = dlopen(SYSTOLAB_OPENBLAS_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (core != nullptr) unsetenv(kCoreVariable);
  if (library == nullptr) throw Unsupported(fmt::format("OpenBLAS did not load: {}", dlerror()));
  return library;
}

template <typename Function>
Function* openblas_function(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) throw Unsupported(fmt::format("OpenBLAS has no {}", name));
  return reinterpret_cast<Function*>(address);
}

OpenBlas load_openblas() {
  const ScopedThreadCount restored(1);  // its own setter changes OpenMP's count too
  void* library = open_openblas();
  openblas_function<void(int)>(library,
                               "openblas_set_num_threads")(1);  // threads take whole strips
  const std::string core = openblas_function<char*()>(library, "openblas_get_corename")();
  return {.sgemm = openblas_function<decltype(cblas_sgemm)>(library, "cblas_sgemm"),
          .sgemv = openblas_function<decltype(cblas_sgemv)>(library, "cblas_sgemv"),
          .take_buffer = openblas_function<void*(int)>(library, "blas_memory_alloc"),
          .return_buffer = openblas_function<void(void*)>(library, "blas_memory_free"),
          .core = core,
          .simd_target = simd_target_of_core(core)};
}

}  // namespace

const OpenBlas& openblas() {
  static const OpenBlas library = load_openblas();
  return library;
}

void map_openblas_buffers(int threads) {
  constexpr int kPooledBuffers = 48;     // that every build has to spare
  constexpr int kPackedBytes = 4 << 20;  // a buffer is far larger, but is used from its start
  constexpr int kPageBytes = 4096;
  static std::mutex mutex;
  static int mapped = 0;
  const std::scoped_lock lock(mutex);
  const int wanted = std::min(threads, kPooledBuffers);
  if (wanted <= mapped) return;
  std::vector<void*> buffers(static_cast<size_t>(wanted));
  for (void*& buffer : buffers) {
    buffer = openblas().take_buffer(0);
    for (int byte = 0; buffer != nullptr && byte < kPackedBytes; byte += kPageBytes) {
      [[maybe_unused]] const char read = static_cast<volatile char*>(buffer)[byte];
    }
  }
  for (void* buffer : buffers) {
    if (buffer != nullptr) openblas().return_buffer(buffer);
  }
  mapped = wanted;
}

}  // namespace systolab
