add_executable(program_memory_faults allocators.cpp lifetimes.cpp main.cpp ranges.cpp work.cpp)
set_target_properties(program_memory_faults PROPERTIES OUTPUT_NAME memory_faults)
target_include_directories(program_memory_faults PRIVATE ../..)
target_link_libraries(program_memory_faults PRIVATE cudump_cuda_headers cudump_sim)
# Many small lambdas, whose speed is of no interest.
target_compile_options(program_memory_faults PRIVATE -O0)
