include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/LICENSE ${SOURCE}/cmake ${SOURCE}/include DESTINATION ${SCRATCH}/repository)
expect(0 ".*" git init --initial-branch=main repository)
expect(0 ".*" git -C repository add .)
expect(0 ".*" git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -m copy)
build_consumer(-DFUSEL_URL=file://${SCRATCH}/repository)

finish()
