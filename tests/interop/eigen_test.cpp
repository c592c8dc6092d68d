#include "support/grids.hpp"

#include <fusel/interop/eigen.hpp>

TEMPLATE_TEST_CASE("Eigen's matrices of either order, and its vectors, copy both ways", "[quick]", fusel::row_major,
                   fusel::column_major) {
    const fusel::context ctx = each_context();
    const Eigen::MatrixXd by_columns =
        Eigen::MatrixXd::NullaryExpr(9, 13, [](Eigen::Index i, Eigen::Index j) { return entry(i, j); });
    fusel::matrix<double, TestType> a(ctx, 9, 13);
    fusel::copy(by_columns, a);
    check_rows(a, 9, 13, entry);
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows(9, 13);
    fusel::copy(a, by_rows);
    CHECK(by_rows.cast<double>().eval().isApprox(by_columns, 0));
    fusel::copy(by_rows.block(1, 1, 2, 3).transpose() * 2, a.block(0, 0, 3, 2));
    fusel::copy(a.block(0, 0, 3, 2), by_rows.block(6, 0, 3, 2));
    CHECK(by_rows(8, 1) == 2 * entry(2, 3));
    check_error<fusel::size_mismatch>([&] { fusel::copy(by_columns.transpose(), a); }, {"9 x 13", "13 x 9"});

    Eigen::VectorXd v = by_columns.col(4);
    fusel::vector<double> x(ctx, v);
    fusel::copy(x + 1, v);
    CHECK(v[8] == entry(8, 4) + 1);
    fusel::copy(v * 2, x);
    check_elements(x, tabulate(9, [](std::size_t i) { return 2.0 * entry(i, 4) + 2; }));
}

TEMPLATE_TEST_CASE("Eigen's sparse matrices of either order, compressed or not, multiply as in Eigen", "",
                   (Eigen::SparseMatrix<double>), (Eigen::SparseMatrix<double, Eigen::RowMajor, long>)) {
    const fusel::context ctx = each_context();
    TestType host(50, 70);
    for (int k = 0; k < 200; ++k) host.coeffRef(k * 7 % 50, k * 11 % 70) += k;
    const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(70, 0, 69), y = host * x;
    fusel::sparse_matrix<double> a(ctx, host);
    check_elements(a * fusel::vector<double>(ctx, x), std::vector(y.begin(), y.end()));
    host.makeCompressed();
    host *= 2;
    a.set_values(std::span(host.valuePtr(), a.nonzeros()));
    check_elements(a * fusel::vector<double>(ctx, x) / 2, std::vector(y.begin(), y.end()));
}
