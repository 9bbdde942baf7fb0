set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Each folder compiles as one unit, so that headers and templates are compiled once for all its files. Names in
# anonymous namespaces must therefore be unique within a folder.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)

find_program(CCACHE ccache)
if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()
find_program(MOLD mold)
if(MOLD)
    set(CMAKE_LINKER_TYPE MOLD)
endif()

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)
# GCC raises the first two falsely inside std::optional and std::vector, and the third for any source in a unit.
add_compile_options(-Wno-maybe-uninitialized -Wno-free-nonheap-object -Wno-subobject-linkage)
add_link_options(LINKER:--as-needed)
if(NETSMITH_WERROR)
    add_compile_options(-Werror)
endif()

set(NETSMITH_STANDARD_HEADERS
    <algorithm> <array> <atomic> <chrono> <cmath> <cstring> <filesystem> <fstream> <functional> <map> <memory> <mutex>
    <numeric> <optional> <random> <ranges> <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector>)

# Sets `variable` to the sources and headers below the given folders.
function(netsmith_sources variable)
    list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE sources)
    list(TRANSFORM ARGN APPEND "/*.h" OUTPUT_VARIABLE headers)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${sources} ${headers})
    list(TRANSFORM files REPLACE "/\\./" "/")
    foreach(file IN LISTS files)
        cmake_path(GET file PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
        string(MAKE_C_IDENTIFIER "${folder}" group)
        set_source_files_properties("${file}" PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Makes every target defined in or below `folder` compile by the groups that `netsmith_sources` set.
function(netsmith_compile_by_folder folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    if(targets)
        set_target_properties(${targets} PROPERTIES UNITY_BUILD_MODE GROUP)
    endif()
    get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
    foreach(inner IN LISTS folders)
        netsmith_compile_by_folder("${inner}")
    endforeach()
endfunction()
