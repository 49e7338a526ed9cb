# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_CUDUMP_IS && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(formatter_plugin LANGUAGES CXX)

find_package(cudump REQUIRED)
cudump_add_plugin(formatter_plugin formatter_plugin.cpp)
