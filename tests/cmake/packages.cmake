# Projects outside the checkout that use fusel: the part packages.

add_script_test(package/fetch_content packages)
add_script_test(package/plain_compiler packages)
add_script_test(package/find_package packages)
add_part_test(package/port_digest packages COMMAND ${CMAKE_COMMAND} -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/ports/refresh.cmake)

set(components vexcl)
foreach(component clblast fft mpi)
  if(TARGET fusel::${component})
    string(APPEND components ,${component})
  endif()
endforeach()
add_script_test(package/settings packages -DCOMPONENTS=${components})

find_program(FUSEL_VCPKG vcpkg HINTS ENV VCPKG_ROOT PATH_SUFFIXES ../../bin)
if(FUSEL_VCPKG AND DEFINED ENV{VCPKG_ROOT} AND TARGET fusel::fft)
  add_script_test(package/vcpkg packages -DVCPKG=${FUSEL_VCPKG} -DVCPKG_ROOT=$ENV{VCPKG_ROOT})
else()
  leave_out(packages package/vcpkg "a vcpkg in VCPKG_ROOT, and VkFFT")
endif()
