cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(FUSEL_URL)
  include(FetchContent)
  FetchContent_Declare(fusel GIT_REPOSITORY ${FUSEL_URL} GIT_TAG main)
  FetchContent_MakeAvailable(fusel)
else()
  find_package(fusel 0.1 REQUIRED ${COMPONENTS} OPTIONAL_COMPONENTS clblast)
  add_compile_definitions(
    "PACKAGE_VERSION=${fusel_VERSION_MAJOR} * 10000 + ${fusel_VERSION_MINOR} * 100 + ${fusel_VERSION_PATCH}")
endif()

add_executable(header_only main.cpp)
target_link_libraries(header_only PRIVATE fusel::fusel)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE fusel::compiled $<TARGET_NAME_IF_EXISTS:fusel::clblast>)

if(FROM_VEXCL)
  add_executable(from_vexcl from_vexcl.cpp)
  target_link_libraries(from_vexcl PRIVATE fusel::vexcl fusel::compiled)
endif()
