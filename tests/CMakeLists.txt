add_subdirectory(every_function)
add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(modules)
add_subdirectory(fuzz)
add_subdirectory(gpu)
add_subdirectory(programs)

set(e2e_environment
  "CUDUMP_TEST_BUILD=${PROJECT_BINARY_DIR}"
  "CUDUMP_TEST_CUDA_INCLUDE=${CUDUMP_CUDA_INCLUDE}"
  "CUDUMP_TEST_SANITIZE=${CUDUMP_SANITIZE}"
  "CUDUMP_TEST_EMULATED=${CMAKE_CROSSCOMPILING}"
  "CUDUMP_TEST_CODEGEN=${CUDUMP_CODEGEN}"
  PYTHONDONTWRITEBYTECODE=1)

file(GLOB e2e_files CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS e2e_files)
  get_filename_component(name "${file}" NAME_WE)
  string(REGEX REPLACE "^test_" "e2e." name "${name}")
  add_test(NAME ${name} COMMAND "${CUDUMP_PYTHON}" -m pytest "${file}")
  # 77 is conftest.py's ALL_SKIPPED.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${e2e_environment}" LABELS e2e SKIP_RETURN_CODE 77 TIMEOUT 1800)
endforeach()

# What runs under qemu-user in a cross build: see scripts/aarch64.sh.
if(CMAKE_CROSSCOMPILING)
  foreach(name doctor every_function export_tables format interception launches loader recording survival)
    list(APPEND emulated e2e.${name})
  endforeach()
  set_property(TEST ${emulated} APPEND PROPERTY LABELS emulated)
endif()
