#include "host_data.hpp"

// GCC 12 warns about its own AVX-512 intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <Eigen/Core>

namespace {

Eigen::Map<Eigen::ArrayXf> array(std::vector<float>& x) { return {x.data(), static_cast<Eigen::Index>(x.size())}; }

auto square(std::vector<float>& x) {
    const auto m = static_cast<Eigen::Index>(side());
    return Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>(x.data(), m, m);
}

const contender_file file([] {
    enter_on_host("transpose", "Eigen", [](host_data& d) { square(d.a) = square(d.b).transpose(); });
    enter_on_host("prod(A, x)", "Eigen", [](host_data& d) {
        square(d.a).row(0).transpose().noalias() = square(d.b) * square(d.c).row(0).transpose();
    });
    enter_on_host("triad", "Eigen", [](host_data& d) { array(d.a) = array(d.b) + 0.5F * array(d.c); });
    enter_on_host("dot", "Eigen", [](host_data& d) { d.a[0] = (array(d.b) * array(d.c)).sum(); });
    enter_on_host("sin times exp", "Eigen",
                  [](host_data& d) { array(d.a) = array(d.b).sin() * (0.5F * array(d.c)).exp(); });
});

} // namespace
