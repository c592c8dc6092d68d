include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

make_repository()
build_consumer(-DFUSEL_URL=file://${SCRATCH}/repository)

finish()
