# Language level, warnings and sanitizers, for every target.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# -O3 gains nothing outside the kernels, which ask for it. Programs get -fPIC as well, so that they
# can share the libraries' precompiled headers.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-fPIC)

# Designated initialisers leave out fields on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# A fused multiply-add rounds differently, so results would depend on the processor.
add_compile_options(-ffp-contract=off)

if(OPENHCOLL_WERROR)
  add_compile_options(-Werror)
endif()

if(OPENHCOLL_SANITIZE)
  add_compile_options(-fsanitize=${OPENHCOLL_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${OPENHCOLL_SANITIZE})
endif()
