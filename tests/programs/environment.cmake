include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

set(program ${PROGRAMS}/statements)

expect(0 "^sum 1000000[^\n]*\n$" FUSEL_SHOW_KERNELS=0 ${program})
expect(0 "kernel void fusel_assign" FUSEL_SHOW_KERNELS=1 ${program})
expect(0 "// plan\n[^\n]*acquire temporary 0[^\n]*\n[^\n]*launch fusel_reduce" FUSEL_SHOW_KERNELS=1 ${program})
expect(0 "calls.*GB/s.*line\n +1 +[1-9][^\n]*statements.cpp:[0-9]+\n" FUSEL_PROFILE=1 ${program})
expect(0 "get_local_id" FUSEL_SHOW_KERNELS=1 FUSEL_SCHEDULE=GPU ${program})
expect(0 "chunk" FUSEL_SHOW_KERNELS=1 FUSEL_SCHEDULE=cpu ${program})
expect(1 "FUSEL_SCHEDULE is 'fast'" FUSEL_SCHEDULE=fast ${program})

expect(0 "^sum 1000000" FUSEL_DEVICE=ALL ${program})
expect(0 "^sum 1000000" FUSEL_DEVICE=Cpu ${program})
expect(0 "devices 1," FUSEL_DEVICE=0 ${program})
string(REGEX MATCH "on .(......)" name "${output}")
string(TOUPPER "${CMAKE_MATCH_1}" part)
expect(0 "${name}" "FUSEL_DEVICE=${part}" ${program})
expect(1 "no OpenCL device matches FUSEL_DEVICE=abacus \\(found: .+, a [CG]PU" FUSEL_DEVICE=abacus ${program})
expect(1 "no OpenCL device matches FUSEL_DEVICE=99" FUSEL_DEVICE=99 ${program})

# No driver is installed.
expect(1 "found: none.*install" --unset=OCL_ICD_FILENAMES OCL_ICD_VENDORS=${SCRATCH} ${program})

finish()
