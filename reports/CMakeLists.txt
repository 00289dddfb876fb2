systolab_box(reports NO_KERNELS)
# The tensor box is here for its error types alone.
target_link_libraries(systolab_reports PUBLIC nlohmann_json::nlohmann_json PRIVATE systolab::tensor)
systolab_embed(systolab_reports embedded_schemas results.schema.json)

# Debian's interpreter comes first: it is the one that sees the packages the scripts install.
find_program(SYSTOLAB_PYTHON python3 HINTS /usr/bin)
set_source_files_properties(report/renderer.cc PROPERTIES COMPILE_DEFINITIONS
  "SYSTOLAB_REPORT_PYTHON=\"$<IF:$<BOOL:${SYSTOLAB_PYTHON}>,${SYSTOLAB_PYTHON},python3>\"")
file(GLOB report_package CONFIGURE_DEPENDS
     systolab_report/*.py systolab_report/*.j2 systolab_report/*.css systolab_report/*.js)
systolab_embed(systolab_reports report_package_files report/launcher.py ${report_package})
if(TARGET systolab_reports_test)
  target_link_libraries(systolab_reports_test PRIVATE systolab::tensor)
endif()
