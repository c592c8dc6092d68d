include(${CMAKE_CURRENT_LIST_DIR}/../support/scripts.cmake)

# Each checks its own result, and ends with 1 if that is wrong.
expect(0 "device: .*error: .*throughput: " ${EXAMPLES}/demo)
expect(0 "peak 0.82" ${EXAMPLES}/heat)
expect(0 "true relative residual" ${EXAMPLES}/conjugate_gradients)
expect(0 "mean state" ${EXAMPLES}/lorenz)
expect(0 "price 10.[67].*Black-Scholes 10.69" ${EXAMPLES}/monte_carlo)
expect(0 "step 200.*1728 atoms stayed within" ${EXAMPLES}/molecular_dynamics)
expect(0 "largest error" ${EXAMPLES}/spectral_poisson)

expect(0 "mean concentration is 0.1" ${EXAMPLES}/reaction_diffusion maze.pgm)
file(SIZE ${SCRATCH}/maze.pgm size)
if(NOT size EQUAL 73743)
  fail("the picture has ${size} bytes, not a header and 384 x 192 pixels")
endif()

# 10000002, and then 10000001 and 10000003 fifty times: its mean is 10000002, its deviation 1, its autocorrelation -0.99.
set(header "Mean ybar: 10000002\nDeviation s: 1\nLag 1 r(1): -0.99\nNumber of Observations: 101\n-----\n")
string(REPEAT "10000001\r\n 10000003\n" 50 pairs)
file(WRITE ${SCRATCH}/good.dat "${header}10000002\n${pairs}\n")
expect(0 "on 3 devices.*autocorrelation +-0.99 \\(certified" ${EXAMPLES}/nist good.dat)
file(WRITE ${SCRATCH}/other.dat "${header}10000003\n${pairs}")
expect(1 "[0-9] digits" ${EXAMPLES}/nist other.dat)
file(WRITE ${SCRATCH}/comma.dat "${header}1,5\n${pairs}")
expect(1 "line 6: '1,5' is not one number" ${EXAMPLES}/nist comma.dat)
file(WRITE ${SCRATCH}/short.dat "${header}${pairs}")
expect(1 "it has 100 values" ${EXAMPLES}/nist short.dat)
string(REPLACE "ybar:" "is" unlabelled "${header}")
file(WRITE ${SCRATCH}/unlabelled.dat "${unlabelled}10000002\n${pairs}")
expect(1 "not checked: no line has the label 'ybar:'" ${EXAMPLES}/nist unlabelled.dat)
# No double holds these values, so only eight digits of their deviation can be had.
string(REPEAT "10000000.1\n10000000.3\n" 500 tenths)
file(WRITE ${SCRATCH}/tenths.dat "ybar: 10000000.2\nDeviation s: 0.1\nr(1): -0.999\n---\n10000000.2\n${tenths}")
expect(0 "certified 0.1: 8 digits" ${EXAMPLES}/nist tenths.dat)
expect(1 "cannot open" ${EXAMPLES}/nist absent.dat)

expect(0 "saved field.npy, with a heat of 512" ${EXAMPLES}/diffusion_3d)
file(SIZE ${SCRATCH}/field.npy bytes)
if(NOT bytes EQUAL 442496)
  fail("the field of 48 x 48 x 48 floats has ${bytes} bytes")
endif()

finish()
