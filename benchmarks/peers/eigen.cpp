#include "peers/host_data.hpp"
#include "rows/factorizations.hpp"
#include "rows/rows.hpp"
#include "rows/sparse_rows.hpp"

// GCC 12 warns about its own AVX-512 intrinsics.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/IterativeLinearSolvers>
#include <Eigen/LU>

namespace {

Eigen::Map<Eigen::ArrayXf> as_array(std::vector<float>& x) { return {x.data(), static_cast<Eigen::Index>(x.size())}; }

auto as_square(std::vector<float>& x) {
    const auto m = static_cast<Eigen::Index>(side());
    return Eigen::Map<Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>(x.data(), m, m);
}

/// Eigen runs the product on all cores if the matrix goes by rows and has both triangles.
trial make_solver(const sparse_row& job) {
    using matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
    const csr& host = job.matrix();
    const matrix a = Eigen::Map<const matrix>(host.rows(), host.rows(), host.starts.back(), host.starts.data(),
                                              host.columns.data(), host.values.data());
    const auto x = std::make_shared<Eigen::VectorXd>();
    const auto run = [=] {
        Eigen::ConjugateGradient<matrix, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner> solver(a);
        *x = solver.setTolerance(0).setMaxIterations(job.steps).solve(Eigen::VectorXd::Ones(a.rows()));
    };
    return {run, [] {}, [x](std::size_t i) { return (*x)[static_cast<Eigen::Index>(i)]; }};
}

template <class Factors, class Element> void enter_factorization(const row& job, Element element) {
    enter(job, "Eigen", [element](std::size_t) {
        using matrix = typename Factors::MatrixType;
        const auto at = [=](Eigen::Index i, Eigen::Index j) {
            return static_cast<typename matrix::Scalar>(
                element(static_cast<std::size_t>(i), static_cast<std::size_t>(j)));
        };
        const auto a = std::make_shared<matrix>(matrix::NullaryExpr(cpu_factored_order, cpu_factored_order, at));
        const auto factors = std::make_shared<Factors>();
        return trial{[=] { factors->compute(*a); }, [] {},
                     [=](std::size_t) -> double { return factors->solve(a->rowwise().sum().eval()).eval()[0]; }};
    });
}

template <class T> void enter_factorizations() {
    using matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
    constexpr std::size_t n = cpu_factored_order;
    enter_factorization<Eigen::PartialPivLU<matrix>>(
        lu_row<T>(n), [](std::size_t i, std::size_t j) { return input(i * n + j, 0) - 1; });
    enter_factorization<Eigen::LLT<matrix>>(cholesky_row<T>(n), [](std::size_t i, std::size_t j) {
        return symmetric_input(i, j, n) + (i == j ? static_cast<double>(n) : 0.0);
    });
}

const registration eigen([] {
    if (on_gpu()) return;
    enter_factorizations<float>();
    enter_factorizations<double>();
    for (const sparse_row& job : cg_rows()) enter(job, "Eigen", [job](std::size_t) { return make_solver(job); });
    enter_on_host(transpose_row(), "Eigen", [](host_data& d) { as_square(d.a) = as_square(d.b).transpose(); });
    enter_on_host(matrix_vector_row(), "Eigen", [](host_data& d) {
        as_square(d.a).row(0).transpose().noalias() = as_square(d.b) * as_square(d.c).row(0).transpose();
    });
    enter_on_host(triad_row<float>(), "Eigen",
                  [](host_data& d) { as_array(d.a) = as_array(d.b) + 0.5F * as_array(d.c); });
    enter_on_host(dot_row<float>(), "Eigen", [](host_data& d) { d.a[0] = (as_array(d.b) * as_array(d.c)).sum(); });
    enter_on_host(sin_times_exp_row(), "Eigen",
                  [](host_data& d) { as_array(d.a) = as_array(d.b).sin() * (0.5F * as_array(d.c)).exp(); });
});

} // namespace
