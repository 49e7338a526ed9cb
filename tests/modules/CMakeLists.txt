find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

add_executable(modules_test images_test.cpp)
target_link_libraries(modules_test PRIVATE sim_test_main cudump_modules rapidcheck)
add_test(NAME modules COMMAND modules_test)
set_tests_properties(modules PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=500" TIMEOUT 120)

# Gives the end-to-end tests the library's answers for a file, which may hold thousands of fatbins.
add_executable(read_image read_image.cpp)
target_link_libraries(read_image PRIVATE cudump_modules)
set_target_properties(modules_test read_image PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
