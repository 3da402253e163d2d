# Here only for the warnings and the linter. The tests build it against an installed tree.
add_library(embedding_example OBJECT ../../examples/embedding/pi.c ../../examples/embedding/team.c)
target_link_libraries(embedding_example PRIVATE openhcoll)

foreach(name embedding symbols manual module package without_mpi rollout slurm)
  if(OPENHCOLL_SANITIZE)
    openhcoll_add_skipped_test(install.${name} "a sanitized library needs sanitized programs" install)
    continue()
  endif()
  add_test(NAME install.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(install.${name} PROPERTIES
    LABELS install TIMEOUT 180 SKIP_RETURN_CODE 77 RESOURCE_LOCK install_manifest)
endforeach()
