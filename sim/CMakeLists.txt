systolab_box(sim EXCLUDE "^rtl/")
target_link_libraries(systolab_sim PUBLIC systolab::tensor PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
