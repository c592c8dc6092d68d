# Installs the port with the real vcpkg, offline. Empty ports stand for the system's libraries.
include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

foreach(port boost-proto opencl vkfft)
  file(WRITE ${SCRATCH}/ports/${port}/vcpkg.json "{\"name\": \"${port}\", \"version\": \"0\"}")
  file(WRITE ${SCRATCH}/ports/${port}/portfile.cmake "set(VCPKG_POLICY_EMPTY_PACKAGE enabled)")
endforeach()

# vcpkg writes under its root, so the test has one of its own.
set(root ${SCRATCH}/vcpkg)
file(COPY ${VCPKG_ROOT}/scripts ${VCPKG_ROOT}/triplets DESTINATION ${root})
file(TOUCH ${root}/.vcpkg-root)
file(MAKE_DIRECTORY ${root}/ports)

expect(0 "find_package\\(fusel CONFIG REQUIRED\\)" VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_DISABLE_METRICS=1 VCPKG_ROOT=${root}
       ${VCPKG} install "fusel[fft]" --no-downloads --binarysource=clear --enforce-port-checks
       --overlay-ports=${SOURCE}/cmake/ports --overlay-ports=${SCRATCH}/ports)
build_consumer(-DCMAKE_TOOLCHAIN_FILE=${root}/scripts/buildsystems/vcpkg.cmake -DCOMPONENTS=fft)
file(STRINGS ${SCRATCH}/build/CMakeCache.txt found REGEX "^fusel_DIR.*/vcpkg/installed/")
if(NOT found)
  fail("the consumer found another fusel than vcpkg's")
endif()

finish()
