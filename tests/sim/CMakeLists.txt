find_package(doctest REQUIRED)
add_library(sim_test_main OBJECT main.cpp)
target_link_libraries(sim_test_main PUBLIC doctest::doctest cudump_cuda_headers Threads::Threads)
# Compiling the tests takes far longer than running them.
target_compile_options(sim_test_main PUBLIC -O0 -Wno-deprecated-declarations)

add_executable(sim_driver_test memory_test.cpp modules_test.cpp streams_test.cpp lookup_test.cpp)
target_link_libraries(sim_driver_test PRIVATE sim_test_main cudump_sim ${CMAKE_DL_LIBS})
# An RPATH, unlike a RUNPATH, wins over a real driver on LD_LIBRARY_PATH.
target_link_options(sim_driver_test PRIVATE "LINKER:--disable-new-dtags")

add_executable(sim_loading_test loading_test.cpp)
target_link_libraries(sim_loading_test PRIVATE sim_test_main ${CMAKE_DL_LIBS})
target_compile_definitions(sim_loading_test PRIVATE "SIMULATOR=\"$<TARGET_FILE:cudump_sim>\"")
add_dependencies(sim_loading_test cudump_sim)

foreach(name driver loading)
  set_target_properties(sim_${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME sim.${name} COMMAND sim_${name}_test)
  set_tests_properties(sim.${name} PROPERTIES TIMEOUT 120 LABELS emulated)
endforeach()
