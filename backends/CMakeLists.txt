netsmith_sources(sources .)
add_library(netsmith_backends STATIC ${sources})
target_include_directories(netsmith_backends SYSTEM PRIVATE "${ONNXRUNTIME_INCLUDE_DIR}")
target_link_libraries(netsmith_backends
    PUBLIC netsmith_core
    PRIVATE DNNL::dnnl hwy::hwy nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_precompile_headers(netsmith_backends PRIVATE ${NETSMITH_STANDARD_HEADERS} <oneapi/dnnl/dnnl.hpp>)

# Highway includes each of these once for every instruction set.
list(FILTER sources INCLUDE REGEX "/cpu/simd/")
set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
