include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

# The sums' rounding shows only in the last figure of each line.
foreach(example heat conjugate_gradients)
  expect(0 ".*" ${EXAMPLES}/${example})
  string(REGEX MATCH "^[^,]*, [a-z ]*[0-9]\\.[0-9][0-9]" alone "${output}")
  foreach(ranks 2 3)
    expect(0 "^${alone}[^\n]*\n$" ${MPIEXEC} -n ${ranks} ${EXAMPLES}/${example}_mpi)
  endforeach()
endforeach()

finish()
