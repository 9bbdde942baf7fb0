netsmith_sources(sources .)
add_library(netsmith_core STATIC ${sources})
target_include_directories(netsmith_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(netsmith_core PRIVATE
    ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf opencv_core opencv_imgproc opencv_imgcodecs yaml-cpp::yaml-cpp
    nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ZLIB::ZLIB)
target_precompile_headers(netsmith_core PRIVATE ${NETSMITH_STANDARD_HEADERS} <onnx/onnx_pb.h> <onnx/defs/schema.h>)
