include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

expect(0 "^library 100.5\nplug-in 0.841 1\nplug-in 0.540 1\nchild 7\nconverged 0\n$"
       ${PROGRAMS}/guest ${PROGRAMS}/libguest_sin.so ${PROGRAMS}/libguest_cos.so)

finish()
