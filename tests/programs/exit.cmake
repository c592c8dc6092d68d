include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

# The drivers' own caches start empty too, so that the static destructors compile.
set(cold FUSEL_CACHE_DIR=${SCRATCH}/fusel POCL_CACHE_DIR=${SCRATCH}/pocl CUDA_CACHE_PATH=${SCRATCH}/cuda)
foreach(round cold warm)
  expect(0 "^main 100\nlate -7\nearly 600\n$" ${cold} ${PROGRAMS}/static_objects)
endforeach()

# One source file is header-only, and the other is not.
expect(0 "^main 100\nlate -7\nearly 600\n$" ${cold} ${PROGRAMS}/mixed_modes)

expect(0 "sum 400\n.*refused" ${PROGRAMS}/own_settings)

finish()
