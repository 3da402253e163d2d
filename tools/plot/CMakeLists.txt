# Makes the style sheet `file` a string literal in `file`.inc, for `target` to include.
function(openhcoll_embed_css target file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} style_sheet)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"css(\n@style_sheet@)css\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# Whatever links it must also have base/text.cpp.
add_library(tool_plot OBJECT plot.cpp)
target_include_directories(tool_plot PUBLIC ${PROJECT_SOURCE_DIR})
openhcoll_embed_css(tool_plot plot.css)
openhcoll_optimise(tool_plot -O1 tools/plot/plot.cpp)

add_library(tool_page STATIC page.cpp)
target_link_libraries(tool_page PUBLIC tool_launch PRIVATE tool_plot)
openhcoll_embed_css(tool_page page.css)
