add_library(test_support STATIC machines.cpp problem.cpp simulation.cpp sweep.cpp)
target_link_libraries(test_support PUBLIC openhcoll_core GTest::gtest PRIVATE PkgConfig::HWLOC)
