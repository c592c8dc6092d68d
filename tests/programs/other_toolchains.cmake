# One program with Clang and libc++, and one compiled for Windows, after headers that have macros of common names.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

set(program ${SOURCE}/tests/package/consumer/main.cpp)
expect(0 "^$" ${CLANG} --driver-mode=g++ -std=c++20 -stdlib=libc++ -I${SOURCE}/include ${program} -lOpenCL -o consumer)
expect(0 "^5 .0.5  0.25.\n$" ./consumer)

# Only the host's header-only libraries may be seen.
file(MAKE_DIRECTORY ${SCRATCH}/libraries)
file(CREATE_LINK ${BOOST}/boost ${SCRATCH}/libraries/boost SYMBOLIC)
file(CREATE_LINK ${OPENCL}/CL ${SCRATCH}/libraries/CL SYMBOLIC)
file(WRITE ${SCRATCH}/first.hpp "#include <windows.h>\n#include <iostream>\n#define slots\n#define emit\n#define signals public
#define min(a, b) ((a) < (b) ? (a) : (b))\n#define max(a, b) ((a) < (b) ? (b) : (a))
#define CL_TARGET_OPENCL_VERSION 110\n#include <CL/opencl.h>\n")
expect(0 "^$" ${MINGW} -std=c++20 -I${SOURCE}/include -isystem libraries -include first.hpp -fsyntax-only ${program})

finish()
