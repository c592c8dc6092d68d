include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

function(expect_file status pattern form body)
  file(WRITE ${SCRATCH}/a.mtx "%%MatrixMarket matrix ${form}\n% a comment\n${body}")
  expect(${status} "${pattern}" ${EXAMPLES}/matrix_market a.mtx ${ARGN})
endfunction()

# The triangle stands for [4 -1 0; -1 4 -1; 0 -1 4], and its product with (1, 1.5, 2) ends in 6.5.
set(triangle "3 3 5\r\n1 1 4\r\n2 1 -1\r\n2 2 4e0\r\n3 2 -1.\r\n3 3 4\r\n")
expect_file(0 "7 entries.*is 6.5, differs from Eigen's by 0\n.*iteration 2.*cg converged" "coordinate real Symmetric" "${triangle}")
expect_file(0 "5 entries, in 3 part.*bicgstab converged" "coordinate real general" "${triangle}" bicgstab 3)
expect_file(2 "gmres did not converge" "coordinate integer general" "2 2 1\n1 2 1\n")

expect_file(1 "'array' format" "array real general" "1 1\n1\n")
expect_file(1 "'pattern' values" "coordinate pattern general" "1 1 1\n1 1\n")
expect_file(1 "'complex' values" "coordinate complex hermitian" "1 1 1\n1 1 1 0\n")
expect_file(1 "'skew-symmetric' storage" "coordinate real skew-symmetric" "2 2 1\n2 1 1\n")
expect_file(1 "line 4, '1 1 1,5', is not" "coordinate real general" "1 1 1\n1 1 1,5\n")
expect_file(1 "line 4.* outside" "coordinate real general" "1 1 1\n0 0 1\n")
expect_file(1 "above the diagonal" "coordinate real symmetric" "2 2 1\n1 2 1\n")
expect_file(1 "has 1 entries, and announces 2" "coordinate real general" "2 2 2\n1 1 1\n")
expect_file(1 "only a square" "coordinate real general" "1 2 1\n1 1 1\n")
expect(1 "cannot read 'absent.mtx'" ${EXAMPLES}/matrix_market absent.mtx)

finish()
