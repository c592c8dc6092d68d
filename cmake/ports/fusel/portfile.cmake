# An overlay port. Its source is the checkout that holds it, and sources.sha256 tells vcpkg's binary cache when that has
# changed. To take a release from git instead, copy this folder among your own ports and fill in these two lines. The
# commit is the full hash that `git ls-remote URL "v0.2.0^{}"` prints for the tag, since a tag's name could be moved.
set(FUSEL_GIT_URL "")
set(FUSEL_GIT_COMMIT "")

if(FUSEL_GIT_URL)
  vcpkg_from_git(OUT_SOURCE_PATH SOURCE_PATH URL "${FUSEL_GIT_URL}" REF "${FUSEL_GIT_COMMIT}")
else()
  get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
endif()

# A feature only adds a dependency, since the package finds each component's library when a project asks for it.
set(VCPKG_BUILD_TYPE release)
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
