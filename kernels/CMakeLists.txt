systolab_box(kernels EXCLUDE "^tensor/")
target_link_libraries(systolab_kernels PUBLIC systolab::tensor PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
