target_sources(openhcoll_core PRIVATE
  block_bytes.cpp call_description.cpp call_monitor.cpp check.cpp diagnosis.cpp host_watchdog.cpp
  profile.cpp recorded_calls.cpp recording.cpp report_file.cpp service_collective.cpp statistics.cpp
  termination.cpp trace.cpp watchdog.cpp)
