# No setting of a user's project disturbs fusel's CMake files, and none of theirs reaches it. This only configures.
# COMPONENTS are those that this machine has, with commas between them.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

expect(0 ".*" ${CMAKE_COMMAND} -S ${SOURCE} -B fusel-build -DCMAKE_CXX_COMPILER=${COMPILER} -DFUSEL_COMPONENTS=)
expect(0 ".*" ${CMAKE_COMMAND} --install fusel-build --prefix installed)

set(configure ${CMAKE_COMMAND} -S ${SOURCE}/tests/package/host -DCMAKE_CXX_COMPILER=${COMPILER})
set(installed -Dfusel_DIR=${SCRATCH}/installed/share/fusel)
string(REPLACE "," ";" components "${COMPONENTS}")
file(WRITE ${SCRATCH}/wanted.cmake "set(WANTED ${components} CACHE STRING \"\")")
expect(0 ".*" ${configure} -B found -C wanted.cmake ${installed})
expect(0 ".*" ${configure} -B added -C wanted.cmake -DFUSEL_SOURCE=${SOURCE})
expect(1 "there is no component abacus" ${configure} -B found -DWANTED=abacus)

# vcpkg's layout, with its debug prefix first, as its toolchain has it for several configurations.
find_program(ninja ninja)
if(ninja)
  set(prefix ${SCRATCH}/packages)
  foreach(file include/clblast.h lib/libclblast.a debug/lib/libclblast.a)
    file(WRITE ${prefix}/${file} "")
  endforeach()
  expect(0 ".*" CMAKE_PREFIX_PATH=${prefix}/debug:${prefix} ${configure} -B several -G "Ninja Multi-Config" ${installed}
         -DWANTED=clblast)
  expect(0 "packages/lib/libclblast.a" ${ninja} -C several -f build-Release.ninja -t commands host)
  expect(0 "packages/debug/lib/libclblast.a" ${ninja} -C several -f build-Debug.ninja -t commands host)
else()
  message(STATUS "Several configurations are not tested: that needs Ninja")
endif()

finish()
