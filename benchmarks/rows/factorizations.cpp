// Dense linear algebra. The rows' names begin with "linalg", so `--rows ^linalg` runs them alone.
#include "rows/factorizations.hpp"

#include "harness/device_data.hpp"

#include <memory>
#include <optional>

namespace {

namespace linalg = fusel::linalg;
using fusel::axis;

/// Elements from -0.5 to 0.5.
template <class T> fusel::matrix<T> general(std::size_t rows, std::size_t cols, unsigned k = 0) {
    return reshape(fusel::cast<T>(device_input(fusel::context(), rows * cols, k)) - 1, rows, cols);
}

template <class T> fusel::matrix<T> positive_definite(std::size_t n) {
    const fusel::matrix<T> a = general<T>(n, n);
    return a + transpose(a) + where(fusel::axis_index(0) == fusel::axis_index(1), static_cast<T>(n), T{});
}

template <class T> fusel::vector<T> row_sums(const fusel::matrix<T>& a) { return sum(a, axis(1)); }

/// A row whose one result must be 1. It times `work(input)`, and `measure(input, output)` gives that result.
template <class T, class Make, class Work, class Measure>
row dense_row(const std::string& name, Make make, Work work, Measure measure) {
    const auto make_trial = [=](std::size_t) {
        const auto given = std::make_shared<decltype(make())>(make());
        const auto made = std::make_shared<std::optional<decltype(work(*given))>>();
        return trial{[=] { made->emplace(work(*given)); }, [] { fusel::context().finish(); },
                     [=](std::size_t) -> double { return measure(*given, made->value()); }};
    };
    return {.name = of<T>("linalg " + name),
            .n = 1,
            .expected = [](std::size_t) { return 1.0; },
            .tolerance = std::is_same_v<T, float> ? 0.05 : 1e-8,
            .batch = 1,
            .by_fusel = make_trial};
}

std::string sized(const std::string& name, std::size_t rows, std::size_t cols) {
    return name + " of " + std::to_string(rows) + (rows == cols ? "" : " x " + std::to_string(cols));
}

constexpr auto first_of_solution = [](const auto& a, const auto& factors) -> double {
    return factors.solve(row_sums(a))[0];
};

template <class T> row triangular_row(std::size_t n, std::size_t sides) {
    const auto make = [=] { return std::pair(positive_definite<T>(n), general<T>(n, sides, 1)); };
    const auto work = [](const auto& in) { return linalg::solve_triangular(in.first, in.second, linalg::lower); };
    const auto measure = [=](const auto& in, const fusel::matrix<T>& x) {
        return 1 + dot(in.first.row(n - 1), x.col(0)) - in.second(n - 1, 0);
    };
    return dense_row<T>(sized("triangular solve", n, sides), make, work, measure);
}

template <class T> row qr_row(std::size_t rows, std::size_t cols) {
    const auto work = [](const fusel::matrix<T>& a) {
        const auto factors = linalg::qr(a);
        return std::pair(factors.q(), factors.r());
    };
    const auto measure = [=](const fusel::matrix<T>& a, const auto& factors) {
        return 1 + dot(factors.first.row(rows - 1), factors.second.col(cols - 1)) - a(rows - 1, cols - 1);
    };
    return dense_row<T>(sized("QR", rows, cols), [=] { return general<T>(rows, cols); }, work, measure);
}

template <class T> row svd_row(std::size_t rows, std::size_t cols) {
    const auto measure = [](const fusel::matrix<T>& a, const linalg::svd_result<T>& found) {
        return 1 + dot(found.u.row(0) * found.s, found.vh.col(0)) - a(0, 0);
    };
    return dense_row<T>(
        sized("SVD", rows, cols), [=] { return general<T>(rows, cols); },
        [](const fusel::matrix<T>& a) { return linalg::svd(a); }, measure);
}

/// Only the lower triangles count.
template <class T> row eigh_row(const std::string& name, std::size_t count, std::size_t n) {
    using stack = fusel::tensor<T, 3>;
    const auto measure = [=](const stack& a, const linalg::eigh_result<T, 3>& found) {
        const auto first_row = slice(flatten(found.vectors), 0, n);
        return 1 + dot(first_row * slice(flatten(found.values), 0, n), first_row) - a(0, 0, 0);
    };
    return dense_row<T>(
        name, [=] { return stack(reshape(general<T>(count * n, n), count, n, n)); },
        [](const stack& a) { return linalg::eigh(a); }, measure);
}

template <class T> row small_solves_row(std::size_t count, std::size_t n) {
    const auto make = [=] {
        const fusel::matrix<T> a = general<T>(count * n, n);
        return std::pair(fusel::tensor<T, 3>(reshape(a, count, n, n)),
                         fusel::matrix<T>(reshape(row_sums(a), count, n)));
    };
    return dense_row<T>(
        "solves of 32", make, [](const auto& in) { return linalg::solve(in.first, in.second); },
        [](const auto&, const fusel::matrix<T>& x) { return x(0, 0); });
}

template <class T> row tridiagonal_row(std::size_t count, std::size_t n) {
    using operands = std::array<fusel::matrix<T>, 4>;
    const auto make = [=] {
        operands in{general<T>(count, n), general<T>(count, n, 1) + 2, general<T>(count, n, 2)};
        in[3] = in[0] + in[1] + in[2];
        return in;
    };
    return dense_row<T>(
        "tridiagonal systems", make,
        [](const operands& in) { return linalg::solve_tridiagonal(in[0], in[1], in[2], in[3]); },
        [=](const operands&, const fusel::matrix<T>& x) { return x(count - 1, n / 2); });
}

template <class T> void add_rows() {
    if (!on_gpu()) {
        add_row(lu_row<T>(cpu_factored_order));
        add_row(cholesky_row<T>(cpu_factored_order));
        return;
    }
    constexpr std::size_t many = 16384, tall = std::size_t{1} << 20U;
    for (const std::size_t n : {std::size_t{1024}, std::size_t{8192}}) {
        add_row(lu_row<T>(n));
        add_row(cholesky_row<T>(n));
    }
    add_row(triangular_row<T>(8192, 8192));
    add_row(triangular_row<T>(8192, 1));
    add_row(qr_row<T>(2048, 2048));
    add_row(qr_row<T>(tall, 64));
    add_row(svd_row<T>(2048, 2048));
    add_row(svd_row<T>(tall, 64));
    add_row(eigh_row<T>("eigh of 2048", 1, 2048));
    add_row(eigh_row<T>("eighs of 32", many, 32));
    add_row(small_solves_row<T>(many, 32));
    add_row(tridiagonal_row<T>(many, 1024));
}

const registration factorizations([] {
    add_rows<float>();
    add_rows<double>();
});

} // namespace

template <class T> row lu_row(std::size_t n) {
    return dense_row<T>(
        sized("LU", n, n), [=] { return general<T>(n, n); }, [](const fusel::matrix<T>& a) { return linalg::lu(a); },
        first_of_solution);
}

template <class T> row cholesky_row(std::size_t n) {
    return dense_row<T>(
        sized("Cholesky", n, n), [=] { return positive_definite<T>(n); },
        [](const fusel::matrix<T>& a) { return linalg::cholesky(a); }, first_of_solution);
}

template row lu_row<float>(std::size_t);
template row lu_row<double>(std::size_t);
template row cholesky_row<float>(std::size_t);
template row cholesky_row<double>(std::size_t);
