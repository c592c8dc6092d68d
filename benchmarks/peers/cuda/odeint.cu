// Boost.odeint with its own back end for Thrust. A state has all x, then all y, then all z.
#include "peers/cuda/data.cuh"

#include <thrust/distance.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

// Its dispatchers and resize traits do not compile with CUDA 13, so this file names the algebra and has the one trait.
#include <boost/numeric/odeint/external/thrust/thrust_algebra.hpp>
#include <boost/numeric/odeint/external/thrust/thrust_operations.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>

template <>
struct boost::numeric::odeint::is_resizeable<thrust::device_vector<double>> : is_resizeable<std::vector<double>> {};

namespace cuda_peers {

namespace odeint = boost::numeric::odeint;
using state = thrust::device_vector<double>;

struct lorenz_slope {
    const double *x, *r;
    double* slope;
    int n;

    __device__ void operator()(int i) const {
        const double u = x[i], v = x[n + i], w = x[2 * n + i];
        slope[i] = 10 * (v - u);
        slope[n + i] = u * (r[i] - w) - v;
        slope[2 * n + i] = u * v - 8.0 / 3 * w;
    }
};

struct ensemble : data<double> {
    state x;
    odeint::runge_kutta_dopri5<state, double, state, double, odeint::thrust_algebra, odeint::thrust_operations> stepper;

    explicit ensemble(std::size_t size) : data(size, 4) {
        for (int k = 0; k < 3; ++k) x.insert(x.end(), inputs[k].begin(), inputs[k].end());
    }

    void operator()(const state& now, state& slope, double /*t*/) {
        thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<int>(0), n,
                           lorenz_slope{now.data().get(), in(3), slope.data().get(), n});
    }
};

const registration odeint_file([] {
    if (!has_cuda()) return;
    enter(dopri5_row(), "Thrust", [](std::size_t n) {
        const auto d = std::make_shared<ensemble>(n);
        return trial{[d] { d->stepper.do_step(std::ref(*d), d->x, 0.0, 0.01); }, finish,
                     [d](std::size_t i) -> double { return d->x[i]; }};
    });
});

} // namespace cuda_peers
