# scripts/fuzz.sh builds and runs these. Compiling them here too keeps them warning-free and linted.
add_library(fuzz_images OBJECT images.cpp)
target_link_libraries(fuzz_images PRIVATE cudump_modules)
add_library(fuzz_readers OBJECT text_log.cpp trace.cpp)
target_link_libraries(fuzz_readers PRIVATE cudump_text_log)
