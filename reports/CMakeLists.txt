systolab_box(reports)
# The tensor box is here for its error types alone.
target_link_libraries(systolab_reports PUBLIC nlohmann_json::nlohmann_json PRIVATE systolab::tensor)
systolab_embed(systolab_reports embedded_schemas results.schema.json)
