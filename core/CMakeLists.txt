netsmith_sources(sources .)

set(video_source "${CMAKE_CURRENT_SOURCE_DIR}/io/plugin/VideoPlugin.cpp")
add_library(netsmith_video MODULE "${video_source}")
target_include_directories(netsmith_video PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(netsmith_video PRIVATE opencv_core opencv_imgproc opencv_videoio)
set_target_properties(netsmith_video PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

list(REMOVE_ITEM sources "${video_source}")
add_library(netsmith_core STATIC ${sources})
target_include_directories(netsmith_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(netsmith_core PRIVATE
    ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf opencv_core opencv_imgproc opencv_imgcodecs yaml-cpp::yaml-cpp
    nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ZLIB::ZLIB)
target_compile_definitions(netsmith_core PRIVATE NETSMITH_VIDEO_PLUGIN="$<TARGET_FILE_NAME:netsmith_video>")
target_precompile_headers(netsmith_core PRIVATE ${NETSMITH_STANDARD_HEADERS} <onnx/onnx_pb.h> <onnx/defs/schema.h>)

# The presets travel inside the binaries.
file(GLOB preset_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/presets/*.yaml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
set(PRESET_ROWS "")
foreach(preset_file IN LISTS preset_files)
    cmake_path(GET preset_file STEM preset_name)
    file(READ "${preset_file}" preset_text)
    string(APPEND PRESET_ROWS "Preset{\"${preset_name}\", R\"yaml(${preset_text})yaml\"},\n")
endforeach()
configure_file(processing/Presets.cpp.in Presets.cpp @ONLY)
target_sources(netsmith_core PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/Presets.cpp")
