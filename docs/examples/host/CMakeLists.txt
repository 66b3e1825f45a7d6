cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C CXX)

find_package(TensorAD REQUIRED)

add_executable(gradient-cpp gradient.cpp)
target_link_libraries(gradient-cpp PRIVATE TensorAD::Passes)

add_executable(gradient-c gradient.c)
target_link_libraries(gradient-c PRIVATE TensorAD::CAPI)

add_executable(show show.cpp)
target_link_libraries(show PRIVATE TensorAD::Arrays)

add_executable(run run.c)
target_link_libraries(run PRIVATE TensorAD::CAPIExecution)

add_executable(autograd autograd.c)
target_link_libraries(autograd PRIVATE TensorAD::CAPIExecution)
