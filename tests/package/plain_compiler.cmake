include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

expect(0 "^$" ${COMPILER} -std=c++20 -I${SOURCE}/include ${SOURCE}/tests/package/consumer/main.cpp -lOpenCL -o consumer)
expect(0 "^5 .0.5  0.25.\n$" ./consumer)

finish()
