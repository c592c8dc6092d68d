include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

expect(0 ".*" ${CMAKE_COMMAND} -S ${SOURCE} -B fusel-build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER})
expect(0 ".*" ${CMAKE_COMMAND} --install fusel-build --prefix installed)
file(RENAME ${SCRATCH}/installed ${SCRATCH}/moved)
build_consumer(-DCMAKE_PREFIX_PATH=${SCRATCH}/moved -DFROM_VEXCL=ON)
expect(0 "^sum 12\n$" build/from_vexcl)
if(EXISTS ${SCRATCH}/moved/include/vexcl)
  fail("the installed headers would shadow VexCL's own")
endif()

finish()
