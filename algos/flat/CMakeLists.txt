target_sources(openhcoll_core PRIVATE alltoall.cpp gather.cpp reduce.cpp scatter.cpp)
