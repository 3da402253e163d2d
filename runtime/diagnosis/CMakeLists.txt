target_sources(openhcoll_core PRIVATE
  check.cpp diagnosis.cpp label.cpp profile.cpp trace.cpp watchdog.cpp witness.cpp)
