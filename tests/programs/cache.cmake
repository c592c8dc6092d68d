include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

set(program ${PROGRAMS}/statements)
set(cache FUSEL_CACHE_DIR=${SCRATCH}/cache)
set(built "^sum 1000000, built [1-9]")
set(loaded "^sum 1000000, built 0")

# Eight processes at once fill the cache, and a later one builds nothing.
foreach(k RANGE 1 8)
  list(APPEND eight COMMAND ${CMAKE_COMMAND} -E env ${cache} sh -c "${program} > ${SCRATCH}/${k}")
endforeach()
execute_process(${eight})
foreach(k RANGE 1 8)
  expect(0 "^sum 1000000," ${CMAKE_COMMAND} -E cat ${k})
endforeach()
expect(0 ${loaded} ${cache} ${program})

# The files of another process come and go in PoCL's own cache. A link to nothing is listed, and then not found.
set(driver POCL_CACHE_DIR=${SCRATCH}/driver)
expect(0 ${built} FUSEL_CACHE_DIR=${SCRATCH}/first ${driver} ${program})
file(GLOB kernels ${SCRATCH}/driver/*/*/fusel_*)
foreach(kernel IN LISTS kernels)
  foreach(k RANGE 1 8)
    file(CREATE_LINK nothing ${kernel}/gone${k} SYMBOLIC)
  endforeach()
endforeach()
expect(0 ${built} FUSEL_CACHE_DIR=${SCRATCH}/second ${driver} ${program})

# Damaged entries are repaired.
file(GLOB entries ${SCRATCH}/cache/v1/*)
foreach(entry IN LISTS entries)
  file(APPEND ${entry} "damage")
endforeach()
expect(0 ${built} ${cache} ${program})
expect(0 ${loaded} ${cache} ${program})

# Without a folder that it can write, it builds each time.
file(WRITE ${SCRATCH}/file "")
expect(0 ${built} FUSEL_CACHE_DIR=${SCRATCH}/file/below ${program})
expect(0 ${built} FUSEL_CACHE_DIR=off ${program})
if(EXISTS ${SCRATCH}/off)
  fail("FUSEL_CACHE_DIR=off made a folder")
endif()
set(no_folder --unset=FUSEL_CACHE_DIR --unset=XDG_CACHE_HOME ${driver})
expect(0 ${built} ${no_folder} --unset=HOME ${program})
expect(0 ${built} ${no_folder} HOME=${SCRATCH} ${program})
expect(0 ${loaded} ${no_folder} HOME=${SCRATCH} ${program})

# Measured weights are stored too.
set(several ${cache} FUSEL_DEVICE=cpu "POCL_DEVICES=pthread pthread")
expect(0 "devices 2, weight [0-9.]+," ${several} ${program})
string(REGEX MATCH "weight [0-9.]+," weight "${output}")
expect(0 "${weight}" ${several} ${program})

finish()
