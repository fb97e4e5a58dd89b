add_executable(gramian_cli arguments.cpp kinds.cpp main.cpp report.cpp terminal.cpp)
set_target_properties(gramian_cli PROPERTIES OUTPUT_NAME gramian)
target_link_libraries(gramian_cli PRIVATE gramian gramian_support CLI11::CLI11 nlohmann_json::nlohmann_json)
