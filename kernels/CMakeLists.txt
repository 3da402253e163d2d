target_sources(openhcoll_core PRIVATE copy.cpp instruction_set.cpp reduce.cpp)
set_property(SOURCE copy.cpp reduce.cpp TARGET_DIRECTORY openhcoll_core
             APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
