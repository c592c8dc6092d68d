# Compiles the kernels that only NVIDIA gets, for its oldest GPUs, and assembles them where ptxas is present.
# Compiles their twins of OpenCL's sub-groups for AMD's.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

expect(0 "All tests passed" ${PROGRAMS}/quick_tests [vendors])
file(GLOB kernels ${SCRATCH}/*.cl)
find_program(ptxas ptxas)
foreach(kernel IN LISTS kernels)
  set(oldest sm_50)
  if(kernel MATCHES fusel_sequence) # older GPUs get no barrier across groups
    set(oldest sm_70)
  endif()
  expect(0 ".*" ${CLANG} -x cl -cl-std=CL1.2 -Dasm=__asm__ -w -O2 --target=nvptx64-nvidia-cuda -march=${oldest} -Xclang -target-feature -Xclang +ptx63
         -nogpulib -S ${kernel} -o kernel.ptx)
  file(READ ${SCRATCH}/kernel.ptx text)
  string(APPEND all "${text}")
  if(ptxas)
    # Built-ins stay unresolved, so it is only compiled. An instruction must be one that the oldest GPU has.
    expect(0 ".*" ${ptxas} -c -v -arch=sm_75 kernel.ptx -o kernel.o)
    if(output MATCHES "([0-9]+) bytes smem" AND CMAKE_MATCH_1 GREATER 49152)
      fail("${kernel} has ${CMAKE_MATCH_1} bytes of local memory")
    endif()
  endif()
endforeach()
foreach(sign membar.gl vote.sync shfl.sync fusel_scan ld.acquire)
  if(NOT all MATCHES ${sign})
    fail("no kernel has ${sign}")
  endif()
endforeach()

file(GLOB kernels ${SCRATCH}/*.amd)
if(NOT kernels)
  fail("there is no kernel for AMD")
endif()
foreach(kernel IN LISTS kernels)
  expect(0 "^$" ${CLANG} -x cl -cl-std=CL2.0 -Dcl_khr_subgroup_ballot -Dcl_khr_subgroup_shuffle -w
         -O2 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -S ${kernel} -o kernel.s)
  file(READ ${SCRATCH}/kernel.s text)
  string(APPEND all "${text}")
endforeach()
foreach(sign sub_group_shuffle_xor sub_group_ballot)
  if(NOT all MATCHES ${sign})
    fail("no kernel has ${sign}")
  endif()
endforeach()

finish()
