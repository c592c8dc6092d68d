# An overlay port: its source is the checkout that holds it. A feature only adds a dependency, since the package finds
# each component's library when a project asks for it.
set(VCPKG_BUILD_TYPE release)
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(build "${CURRENT_BUILDTREES_DIR}/${TARGET_TRIPLET}")
file(REMOVE_RECURSE "${build}")

vcpkg_execute_required_process(
  COMMAND "${CMAKE_COMMAND}" -S "${SOURCE_PATH}" -B "${build}" "-DCMAKE_PREFIX_PATH=${CURRENT_INSTALLED_DIR}"
  WORKING_DIRECTORY "${CURRENT_BUILDTREES_DIR}" LOGNAME configure)
vcpkg_execute_required_process(
  COMMAND "${CMAKE_COMMAND}" --install "${build}" --prefix "${CURRENT_PACKAGES_DIR}"
  WORKING_DIRECTORY "${CURRENT_BUILDTREES_DIR}" LOGNAME install)

file(RENAME "${CURRENT_PACKAGES_DIR}/share/${PORT}/LICENSE" "${CURRENT_PACKAGES_DIR}/share/${PORT}/copyright")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
