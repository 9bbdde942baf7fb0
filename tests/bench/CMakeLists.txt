# bench_viewer.py builds and runs this.
add_executable(viewer_probe ViewerProbe.cpp)
target_link_libraries(viewer_probe PRIVATE netsmith_window netsmith_backends netsmith_allocator)
