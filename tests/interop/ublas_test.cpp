#include "support/grids.hpp"

#include <fusel/interop/ublas.hpp>

#include <boost/numeric/ublas/matrix.hpp>
#include <boost/numeric/ublas/vector.hpp>

TEMPLATE_TEST_CASE("uBLAS's matrices of either layout, and its vectors, copy both ways", "[quick]", fusel::row_major,
                   fusel::column_major) {
    namespace ublas = boost::numeric::ublas;
    const fusel::context ctx = each_context();
    ublas::matrix<int, ublas::row_major, std::vector<int>> by_rows(9, 13);
    by_rows.data() = tabulate_rows(9, 13, entry);
    fusel::matrix<double, TestType> a(ctx, 9, 13);
    fusel::copy(by_rows, a);
    check_rows(a, 9, 13, entry);
    ublas::matrix<double, ublas::column_major, std::vector<double>> by_columns(9, 13), turned(13, 9);
    fusel::copy(a, by_columns);
    CHECK(by_columns.data() == tabulate_rows(13, 9, [](std::size_t j, std::size_t i) { return 1.0 * entry(i, j); }));
    a.fill(0);
    fusel::copy(by_columns, a);
    check_rows(a, 9, 13, entry);
    check_error<fusel::size_mismatch>([&] { fusel::copy(a, turned); }, {"9 x 13", "13 x 9"});

    ublas::vector<float, std::vector<float>> v(13);
    fusel::copy(a.row(2), v);
    fusel::vector<int> x(ctx, 13);
    fusel::copy(v, x);
    check_elements(x, tabulate(13, [](std::size_t j) { return entry(2, j); }));
}
