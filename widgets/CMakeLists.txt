netsmith_sources(sources .)
add_library(netsmith_widgets STATIC ${sources})
set_target_properties(netsmith_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(netsmith_widgets
    PUBLIC netsmith_core Qt6::Widgets Qt6::Concurrent
    PRIVATE Qt6::Svg QCustomPlot::QCustomPlot)
# Widgets spend their time inside Qt, and a lower level halves their build time.
target_compile_options(netsmith_widgets PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(netsmith_widgets PRIVATE ${NETSMITH_STANDARD_HEADERS} <QtWidgets>)

set(resources "${PROJECT_SOURCE_DIR}/resources")
file(GLOB look CONFIGURE_DEPENDS "${resources}/icons/*.svg" "${resources}/themes/*")
qt_add_resources(netsmith_widgets look BASE "${resources}" FILES ${look})
