find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE doctest::doctest cudump_formatters cudump_write)
target_link_libraries(unit_tests PRIVATE every_function cudump_check cudump_diff cudump_fold cudump_reduce rapidcheck)
# Compiling the tests takes far longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE ${CUDUMP_COMMON_HEADERS} <doctest/doctest.h>)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME unit COMMAND unit_tests)
