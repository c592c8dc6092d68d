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
file(MAKE_DIRECTORY ${root}/ports ${SCRATCH}/cache)

file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/LICENSE ${SOURCE}/cmake ${SOURCE}/include DESTINATION ${SCRATCH})
set(vcpkg VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_DISABLE_METRICS=1 VCPKG_ROOT=${root}
          VCPKG_DEFAULT_BINARY_CACHE=${SCRATCH}/cache ${VCPKG}
          --overlay-ports=${SCRATCH}/cmake/ports --overlay-ports=${SCRATCH}/ports)
set(install install "fusel[fft]" --no-downloads --enforce-port-checks)

# The binary cache must not give the headers from before a change.
expect(0 "find_package\\(fusel CONFIG REQUIRED\\)" ${vcpkg} ${install})
expect(0 ".*" ${vcpkg} remove fusel)
file(APPEND ${SCRATCH}/include/fusel/fusel.hpp "// changed\n")
expect(1 "out of date" ${CMAKE_COMMAND} -DCHECK=ON -P cmake/ports/refresh.cmake)
expect(0 "^$" ${CMAKE_COMMAND} -P cmake/ports/refresh.cmake)
expect(0 ".*" ${vcpkg} ${install})
expect(0 "// changed" ${CMAKE_COMMAND} -E cat ${root}/installed/x64-linux/include/fusel/fusel.hpp)

expect(0 ".*" ${vcpkg} format-manifest cmake/ports/fusel/vcpkg.json)
expect(0 "^$" diff ${SOURCE}/cmake/ports/fusel/vcpkg.json cmake/ports/fusel/vcpkg.json)

build_consumer(-DCMAKE_TOOLCHAIN_FILE=${root}/scripts/buildsystems/vcpkg.cmake -DCOMPONENTS=fft)
file(STRINGS ${SCRATCH}/build/CMakeCache.txt found REGEX "^fusel_DIR.*/vcpkg/installed/")
if(NOT found)
  fail("the consumer found another fusel than vcpkg's")
endif()

# With a URL and a commit, the port installs that commit, and not the checkout around it.
expect(0 ".*" ${vcpkg} remove fusel)
make_repository()
expect(0 "^[0-9a-f]+\n$" git -C repository rev-parse HEAD)
string(STRIP "${output}" commit)
file(READ ${SCRATCH}/cmake/ports/fusel/portfile.cmake portfile)
string(REPLACE "FUSEL_GIT_URL \"\"" "FUSEL_GIT_URL \"file://${SCRATCH}/repository\"" portfile "${portfile}")
string(REPLACE "FUSEL_GIT_COMMIT \"\"" "FUSEL_GIT_COMMIT \"${commit}\"" portfile "${portfile}")
file(WRITE ${SCRATCH}/cmake/ports/fusel/portfile.cmake "${portfile}")
expect(0 ".*" ${vcpkg} install fusel --enforce-port-checks)
expect(0 "^$" diff ${SOURCE}/include/fusel/fusel.hpp ${root}/installed/x64-linux/include/fusel/fusel.hpp)

finish()
