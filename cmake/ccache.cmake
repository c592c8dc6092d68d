# Has the tests built through ccache, if there is one, so that a checkout in any folder finds another's objects.

find_program(FUSEL_CCACHE ccache)
if(FUSEL_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${FUSEL_CCACHE})
  # Unity files include their sources by whole paths, which __FILE__ would put into the objects.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)
endif()
