# Writes the version and a digest of the sources into the vcpkg port:
#
#     cmake -P cmake/ports/refresh.cmake
#
# vcpkg's binary cache knows a port only by the files in its folder, so one of those must change when a header does.
# With -DCHECK=ON before -P, this writes nothing, and fails if the port is out of date.
cmake_minimum_required(VERSION 3.21)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)

# A checkout on Windows may have other line ends, and must have the same digest.
function(read_text path result)
  file(READ ${path} text)
  string(REPLACE "\r\n" "\n" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(refresh name wanted)
  read_text(${root}/cmake/ports/fusel/${name} present)
  if(present STREQUAL wanted)
    return()
  endif()
  if(CHECK)
    message(FATAL_ERROR "cmake/ports/fusel/${name} is out of date. Run: cmake -P cmake/ports/refresh.cmake")
  endif()
  file(WRITE ${root}/cmake/ports/fusel/${name} "${wanted}")
endfunction()

include(${root}/cmake/version.cmake)
read_text(${root}/cmake/ports/fusel/vcpkg.json manifest)
string(REGEX REPLACE "\"version\": \"[^\"]*\"" "\"version\": \"${FUSEL_VERSION}\"" manifest "${manifest}")
refresh(vcpkg.json "${manifest}")

file(GLOB_RECURSE headers RELATIVE ${root} ${root}/include/*.hpp ${root}/include/*.ipp ${root}/include/*.inc)
file(GLOB package_files RELATIVE ${root} ${root}/cmake/fusel-* ${root}/cmake/version.cmake)
set(listing "")
foreach(source CMakeLists.txt LICENSE ${package_files} ${headers})
  read_text(${root}/${source} text)
  string(SHA256 digest "${text}")
  string(APPEND listing "${digest} ${source}\n")
endforeach()
string(SHA256 digest "${listing}")
refresh(sources.sha256 "${digest}\n")
