cmake_minimum_required(VERSION 3.22)
project(train_in_solver Fortran)

find_package(mlptrain 1.1 REQUIRED)
add_executable(train_in_solver train_in_solver.f90)
target_link_libraries(train_in_solver PRIVATE mlptrain::fortran)
