include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

function(expect_file status pattern form body)
  file(WRITE ${SCRATCH}/a.mtx "%%MatrixMarket matrix ${form}\n% a comment\n${body}")
  expect(${status} "${pattern}" ${EXAMPLES}/matrix_market a.mtx ${ARGN})
endfunction()

set(triangle "3 3 5\r\n1 1 4\r\n2 1 -1\r\n2 2 4e0\r\n3 2 -1.\r\n3 3 4\r\n")
expect_file(0 "7 entries.*reading: .*inverted.*set-up: .*solving: .*cg with amg converged" "coordinate real Symmetric" "${triangle}")
expect_file(0 "5 entries, in 3 part.*bicgstab with ilu0 converged" "coordinate real general" "${triangle}" bicgstab 3)
expect_file(2 "zero pivot.*gmres with jacobi did not converge" "coordinate pattern general" "2 2 1\n1 2\n")
expect_file(1 "a.mtx: line 4: '1,5' is no number" "coordinate real general" "1 1 1\n1 1 1,5\n")
expect_file(1 "only a square" "coordinate real general" "1 2 1\n1 1 1\n")
expect(1 "'lu' is no solver" ${EXAMPLES}/matrix_market a.mtx lu)
expect(1 "cannot load absent.mtx" ${EXAMPLES}/matrix_market absent.mtx)

finish()
