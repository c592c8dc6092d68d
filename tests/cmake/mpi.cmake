# The suites again, on contexts that span ranks: the part mpi.

file(GLOB mpi_sources CONFIGURE_DEPENDS interop/mpi*_test.cpp)
add_executable(mpi_tests support/mpi_main.cpp ${mpi_sources})
set_target_properties(mpi_tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(mpi_tests PRIVATE fusel_suites fusel_test_runner fusel::mpi)
list(TRANSFORM mpi_sources REPLACE "^.*/(.*)_test.cpp$" "\\1" OUTPUT_VARIABLE own_suites)

function(add_mpi_test name ranks schedule cases)
  set(settings FUSEL_SCHEDULE=${schedule} ${mpi_settings})
  if(schedule STREQUAL "gpu")
    list(APPEND settings ${pocl_unoptimised})
  endif()
  add_part_test(${name} mpi NEEDS mpi_tests ENVIRONMENT ${settings}
                COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:mpi_tests> --filenames-as-tags --order decl "${cases}")
  # The low cost makes it run after the suites, which leave its kernels in the driver's cache.
  set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks} COST -1 TIMEOUT 900)
endfunction()

# add_mpi_suites(<name> <ranks> <schedule> <suite>...). Cases with the tag [process] need what only one process has.
function(add_mpi_suites name ranks schedule)
  list(TRANSFORM ARGN REPLACE "(.+)" "[#\\1_test]~[process]~[large]" OUTPUT_VARIABLE cases)
  list(JOIN cases , cases)
  add_mpi_test(${name} ${ranks} ${schedule} "${cases}")
endfunction()

add_mpi_suites(mpi/1:cpu 1 cpu ${own_suites} reductions scalar matrix scan views)
add_mpi_suites(mpi/2:gpu 2 gpu ${own_suites} reductions scalar arranging control_flow scan solvers tensor views)
add_mpi_suites(mpi/3:own 3 cpu ${own_suites})
add_mpi_suites(mpi/3:cpu 3 cpu reductions scalar ${spanning})
add_mpi_suites(mpi/3:fuse 3 cpu fuse debugging)
add_mpi_suites(mpi/3:derivatives 3 cpu programs rules systems)
add_mpi_suites(mpi/3:dense 3 cpu dense dense_systems dense_spectra)
add_mpi_test(mpi/3:large 3 cpu "[#reproducible_test][large],lobpcg finds*")
add_mpi_test(mpi/8:cpu 8 cpu [many_ranks])
add_mpi_test(mpi/2:funneled 2 cpu [threads_in_turn])
set_property(TEST mpi/2:funneled APPEND PROPERTY ENVIRONMENT FUSEL_TEST_FUNNELED=1)

add_script_test(programs/mpi_examples mpi -DMPIEXEC=${MPIEXEC_EXECUTABLE} ENVIRONMENT ${mpi_settings}
                NEEDS heat heat_mpi conjugate_gradients conjugate_gradients_mpi)
