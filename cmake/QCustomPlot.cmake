# Defines QCustomPlot::QCustomPlot: Debian's build if `./run` could unpack one, and otherwise its makers' source.
# QCustomPlot is GPL-3.0, so only the widgets link it.
include_guard(GLOBAL)
find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport)

file(GLOB qcustomplotLibrary "${NETSMITH_DEPS}/qcustomplot/usr/lib/*/libQCustomPlotQt6.so")

if(qcustomplotLibrary)
    add_library(QCustomPlot::QCustomPlot SHARED IMPORTED GLOBAL)
    set_target_properties(QCustomPlot::QCustomPlot PROPERTIES
        IMPORTED_LOCATION "${qcustomplotLibrary}"
        INTERFACE_INCLUDE_DIRECTORIES "${NETSMITH_DEPS}/qcustomplot/usr/include"
        INTERFACE_COMPILE_DEFINITIONS QCUSTOMPLOT_USE_LIBRARY
        INTERFACE_LINK_LIBRARIES "Qt6::Widgets;Qt6::PrintSupport"
        # The library has no search path of its own. It inherits a program's RPATH, but not a RUNPATH, and would
        # otherwise load the system's Qt beside ours.
        INTERFACE_LINK_OPTIONS "LINKER:--disable-new-dtags")
else()
    include(FetchContent)
    FetchContent_Declare(qcustomplot
        URL https://www.qcustomplot.com/release/2.1.1/QCustomPlot-source.tar.gz
        URL_HASH SHA256=5e2d22dec779db8f01f357cbdb25e54fbcf971adaee75eae8d7ad2444487182f)
    FetchContent_MakeAvailable(qcustomplot)

    add_library(qcustomplot SHARED "${qcustomplot_SOURCE_DIR}/qcustomplot.cpp" "${qcustomplot_SOURCE_DIR}/qcustomplot.h")
    add_library(QCustomPlot::QCustomPlot ALIAS qcustomplot)
    set_target_properties(qcustomplot PROPERTIES AUTOMOC ON CXX_STANDARD 17 COMPILE_OPTIONS -w)
    target_include_directories(qcustomplot SYSTEM PUBLIC "${qcustomplot_SOURCE_DIR}")
    target_compile_definitions(qcustomplot PRIVATE QCUSTOMPLOT_COMPILE_LIBRARY INTERFACE QCUSTOMPLOT_USE_LIBRARY)
    target_link_libraries(qcustomplot PUBLIC Qt6::Widgets Qt6::PrintSupport)
endif()
