# A project of its own, built against an installed OpenHcoll:
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/pi 4
cmake_minimum_required(VERSION 3.22)
project(Embedding LANGUAGES C)

find_package(openhcoll 0.1 REQUIRED)

add_executable(pi pi.c team.c)
target_link_libraries(pi PRIVATE openhcoll::openhcoll)
