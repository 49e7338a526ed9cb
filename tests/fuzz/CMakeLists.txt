# scripts/fuzz.sh builds and runs these. Compiling them here too keeps them warning-free and linted.
add_library(fuzz_images OBJECT images.cpp)
target_link_libraries(fuzz_images PRIVATE cudump_modules)
