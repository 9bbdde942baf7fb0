add_library(netsmith_allocator OBJECT Allocator.cpp)
target_link_libraries(netsmith_allocator PUBLIC mimalloc)

netsmith_sources(cli cli)
add_executable(netsmith ${cli})
target_link_libraries(netsmith PRIVATE netsmith_allocator netsmith_backends CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(netsmith PRIVATE NETSMITH_VERSION="${PROJECT_VERSION}")
target_compile_options(netsmith PRIVATE $<$<CONFIG:Release>:-Og>)
target_precompile_headers(netsmith PRIVATE ${NETSMITH_STANDARD_HEADERS} <nlohmann/json.hpp>)

# The window is a library, so that the tests can drive it.
netsmith_sources(gui gui)
list(FILTER gui EXCLUDE REGEX "/main\\.cpp$")
add_library(netsmith_window STATIC ${gui})
set_target_properties(netsmith_window PROPERTIES AUTOMOC ON)
target_link_libraries(netsmith_window PUBLIC netsmith_widgets)
target_link_options(netsmith_window INTERFACE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/gui/symbols.map")
target_compile_options(netsmith_window PRIVATE $<$<CONFIG:Release>:-Og>)
file(RELATIVE_PATH sample "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${PROJECT_SOURCE_DIR}/resources/sample/shapes.netsmith")
target_compile_definitions(netsmith_window PRIVATE
    NETSMITH_VERSION="${PROJECT_VERSION}" NETSMITH_SAMPLE_FROM_BINARY="${sample}")

add_executable(netsmith-gui gui/main.cpp)
target_link_libraries(netsmith-gui PRIVATE netsmith_allocator netsmith_window netsmith_backends)

add_dependencies(netsmith netsmith_video)
add_dependencies(netsmith-gui netsmith_video)
