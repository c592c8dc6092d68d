#include "host_data.hpp"
#include "sparse_data.hpp"

// GCC 12 warns about its own AVX-512 intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <Eigen/Core>
#include <Eigen/IterativeLinearSolvers>

namespace {

Eigen::Map<Eigen::ArrayXf> array(std::vector<float>& x) { return {x.data(), static_cast<Eigen::Index>(x.size())}; }

auto square(std::vector<float>& x) {
    const auto m = static_cast<Eigen::Index>(side());
    return Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>(x.data(), m, m);
}

/// Eigen runs the product on all cores if the matrix goes by rows and has both triangles.
trial make_solver(const cg_size& size) {
    using matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
    const csr& host = matrix_of(size.work);
    const matrix a = Eigen::Map<const matrix>(host.rows(), host.rows(), host.starts.back(), host.starts.data(),
                                              host.columns.data(), host.values.data());
    const auto x = std::make_shared<Eigen::VectorXd>();
    const auto run = [=] {
        Eigen::ConjugateGradient<matrix, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> solver(a);
        *x = solver.setTolerance(0).setMaxIterations(size.iterations).solve(Eigen::VectorXd::Ones(a.rows()));
    };
    return {run, [] {}, [x](std::size_t i) { return (*x)[static_cast<Eigen::Index>(i)]; }};
}

const contender_file file([] {
    if (!on_gpu()) enter(cg_sizes()[0].work, "Eigen", [](std::size_t) { return make_solver(cg_sizes()[0]); });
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
