target_sources(openhcoll_core PRIVATE
  file.cpp handover.cpp liveness_table.cpp outbox.cpp region.cpp remote_memory.cpp segment.cpp
  sender.cpp shared_heap.cpp single_copy.cpp slot_writer.cpp transport.cpp)
