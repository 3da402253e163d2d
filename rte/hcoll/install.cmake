# Run by cmake --install, with `headers` and `soname` set. The hosts' configure scripts take up any
# libhcoll that the compiler finds, so under the prefixes that it searches ours goes out of sight.
string(REGEX REPLACE "/+$" "" folder "${CMAKE_INSTALL_PREFIX}")
set(links libhcoll.so)
set(to_library ${soname})
if(folder MATCHES "^(/usr(/local)?)?$")
  string(APPEND folder /lib/openhcoll/hcoll)
  list(APPEND links ${soname})
  set(to_library ../../../${soname})
endif()

file(INSTALL "${headers}" DESTINATION "${folder}/include")
file(INSTALL DESTINATION "${folder}/lib" TYPE DIRECTORY FILES "")
foreach(link IN LISTS links)
  file(CREATE_LINK ${to_library} "$ENV{DESTDIR}${folder}/lib/${link}" SYMBOLIC)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${folder}/lib/${link}")
endforeach()
