include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

set(program FUSEL_DEVICE=0 ${PROGRAMS}/observed)
set(file "odd\"name.cpp")

expect(1 "NaN at position 0 of 1048576, from the elements 1, with the numbers 2 \\(line: ${file}:107\\)" FUSEL_CHECK=1 ${program})

# The columns are: calls, launches, device ms, GB/s, waits, wait ms, builds, build ms, line.
set(time " +[0-9]+\\.[0-9]+")
expect(0 "\n +70 +70${time}${time} +0${time} +1${time}  ${file}:100\n" FUSEL_PROFILE=1 ${program})
expect(0 "\n +3 +0${time}${time} +3${time} +0${time}  ${file}:101\n" FUSEL_PROFILE=1 ${program})
expect(0 "\n +1 +1${time}${time} +0${time} +0${time}  ${file}:103, 104\n" FUSEL_PROFILE=1 ${program})

expect(0 "// statement: ${file}:100\n" FUSEL_SHOW_KERNELS=1 ${program})
expect(0 "// window of 3 statements: ${file}:103, 104, 105\n//   it runs because the block of fuse ends" FUSEL_SHOW_KERNELS=1 ${program})
expect(0 "launch [^\n]* for ${file}:105\n" FUSEL_SHOW_KERNELS=1 ${program})

expect(1 "FUSEL_TRACE names missing/run.json, which cannot be written" FUSEL_TRACE=missing/run.json ${program})
expect(0 "^70\n" FUSEL_TRACE=run.json PMI_RANK=2 ${program})
file(READ ${SCRATCH}/run.2.json trace)
string(JSON events LENGTH "${trace}")
math(EXPR last "${events} - 1")
set(launches 0)
set(downloads 0)
foreach(k RANGE ${last})
  string(JSON name GET "${trace}" ${k} name)
  if(name MATCHES "^fusel_assign #[0-9]+: ${file}:100$")
    math(EXPR launches "${launches} + 1")
  elseif(name STREQUAL "download: ${file}:101")
    math(EXPR downloads "${downloads} + 1")
  endif()
endforeach()
if(NOT launches EQUAL 70 OR NOT downloads EQUAL 3)
  fail("the trace has ${launches} launches of line 100 and ${downloads} downloads of line 101")
endif()

if(GDB)
  file(WRITE ${SCRATCH}/commands "source ${SOURCE}/include/fusel/gdb_printers.py\nbreak inspect\nrun\nup\ninfo locals\n")
  string(CONCAT printed "x = fusel::vector<float> of 1048576, on one device.*"
                "table = fusel::matrix<int, fusel::column_major> of 3 x 4, on one device.*"
                "formula = fusel expression of 1048576\n.*row = fusel expression over arrays of 3 x 4\n")
  expect(0 "${printed}" FUSEL_DEVICE=0 ${GDB} -nx -batch -x commands ${PROGRAMS}/observed)
endif()

finish()
