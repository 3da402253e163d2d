target_sources(openhcoll_core PRIVATE
  arguments.cpp chunks.cpp datatype.cpp device_elements.cpp short_packing.cpp staging.cpp user_op.cpp)
