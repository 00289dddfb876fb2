find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)

systolab_box(bench EXCLUDE "^cli/main\\.cc$|_fuzzer\\.cc$")
target_link_libraries(systolab_bench
  PUBLIC systolab::kernels systolab::reports systolab::sim
  PRIVATE benchmark::benchmark CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

add_executable(systolab cli/main.cc)
target_link_libraries(systolab PRIVATE systolab::bench)
set_target_properties(systolab PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
systolab_warnings(systolab)
