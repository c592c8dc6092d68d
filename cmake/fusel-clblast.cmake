# Defines the optional component fusel::clblast if CLBlast is found, for the source tree and the installed package alike.

find_path(FUSEL_CLBLAST_INCLUDE_DIR clblast.h)
find_library(FUSEL_CLBLAST_LIBRARY clblast)
mark_as_advanced(FUSEL_CLBLAST_INCLUDE_DIR FUSEL_CLBLAST_LIBRARY)

if(FUSEL_CLBLAST_INCLUDE_DIR AND FUSEL_CLBLAST_LIBRARY AND NOT TARGET fusel::clblast)
  add_library(fusel::clblast INTERFACE IMPORTED GLOBAL)
  target_compile_definitions(fusel::clblast INTERFACE FUSEL_WITH_CLBLAST)
  target_include_directories(fusel::clblast INTERFACE ${FUSEL_CLBLAST_INCLUDE_DIR})
  target_link_libraries(fusel::clblast INTERFACE fusel::fusel ${FUSEL_CLBLAST_LIBRARY})
endif()
