# Few binaries, since linking and precompiling cost more than most suites do. Each takes a suite's name to run it alone.
function(netsmith_test_binary name)
    netsmith_sources(sources support ${ARGN})
    add_executable(${name} ${sources})
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE netsmith_backends Qt6::Test)
    target_compile_definitions(${name} PRIVATE NETSMITH_SOURCE_FROM_BINARY="${source_from_binary}")
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O0>)
    target_precompile_headers(${name} PRIVATE ${NETSMITH_STANDARD_HEADERS} <QTest> <QTemporaryDir>)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

cmake_path(RELATIVE_PATH PROJECT_SOURCE_DIR BASE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
           OUTPUT_VARIABLE source_from_binary)

netsmith_test_binary(core_tests core backends conformance)

netsmith_test_binary(gui_tests gui)
target_link_libraries(gui_tests PRIVATE netsmith_window QCustomPlot::QCustomPlot)
target_precompile_headers(gui_tests PRIVATE <QtWidgets>)
set_tests_properties(gui_tests PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)
