# libsystolab, or systolab::systolab. It is shared so that a program that links it needs none of
# our dependencies' headers or CMake packages, and it exports the tensor layer and run_program()
# alone, so that the program's own Eigen, Highway or fmt can't stand in for ours.
add_library(systolab_library SHARED systolab.cc $<TARGET_OBJECTS:systolab_tensor>)
add_library(systolab::systolab ALIAS systolab_library)
target_link_libraries(systolab_library PRIVATE systolab::bench)
target_link_options(systolab_library PRIVATE LINKER:--exclude-libs,ALL)
target_compile_features(systolab_library PUBLIC cxx_std_20)
systolab_warnings(systolab_library)
set_target_properties(systolab_library PROPERTIES
  OUTPUT_NAME systolab EXPORT_NAME systolab VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# A project that fetches us sees the same headers as one that finds an installed copy.
set(root "${PROJECT_BINARY_DIR}/include/library_root")
file(MAKE_DIRECTORY "${root}/systolab/kernels/tensor")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/systolab.h" "${root}/systolab/systolab.h" SYMBOLIC)
install(FILES systolab.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/systolab" COMPONENT library)
foreach(name conv_shape convolution error layout tensor)
  set(header "kernels/tensor/${name}.h")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${header}" "${root}/systolab/${header}" SYMBOLIC)
  install(FILES "${PROJECT_SOURCE_DIR}/${header}" COMPONENT library
          DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/systolab/kernels/tensor")
endforeach()
target_include_directories(systolab_library PUBLIC
  "$<BUILD_INTERFACE:${root}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/systolab")
install(TARGETS systolab_library EXPORT systolab LIBRARY COMPONENT library)
install(EXPORT systolab FILE systolab-config.cmake NAMESPACE systolab::
        DESTINATION "${package_dir}" COMPONENT library)
write_basic_package_version_file(systolab-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/systolab-config-version.cmake"
        DESTINATION "${package_dir}" COMPONENT library)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CONFIGURATION_TYPES AND
   NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  message(WARNING "systolab is built as '${CMAKE_BUILD_TYPE}', so its kernels are no fair baseline. "
                  "Take times from a build with -DCMAKE_BUILD_TYPE=Release.")
endif()
