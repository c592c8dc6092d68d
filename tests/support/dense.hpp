#pragma once

// LAPACK's kinds of test matrix, and its measures of accuracy, on the host.

#include "fixture.hpp"

namespace support::dense {

using number = std::complex<double>;

/// LAPACK's bounds on a residual over `n * epsilon * norm`.
inline constexpr double bound_for_systems = 30, bound_for_spectra = 60;

template <class T> inline constexpr double epsilon = std::numeric_limits<fusel::real_t<T>>::epsilon() / 2;

struct host_matrix {
    std::size_t rows = 0, cols = 0;
    std::vector<number> values = std::vector<number>(rows * cols);

    number& operator()(std::size_t i, std::size_t j) { return values[i * cols + j]; }
    number operator()(std::size_t i, std::size_t j) const { return values[i * cols + j]; }
};

template <class F> host_matrix tabulated(std::size_t rows, std::size_t cols, F element) {
    return {rows, cols, tabulate(rows * cols, [&](std::size_t k) { return number(element(k / cols, k % cols)); })};
}

inline host_matrix identity(std::size_t n) {
    return tabulated(n, n, [](std::size_t i, std::size_t j) { return i == j ? 1.0 : 0.0; });
}

inline host_matrix adjoint(const host_matrix& a) {
    return tabulated(a.cols, a.rows, [&](std::size_t i, std::size_t j) { return std::conj(a(j, i)); });
}

inline host_matrix operator*(double factor, host_matrix a) {
    for (number& x : a.values) x *= factor;
    return a;
}

inline host_matrix operator-(host_matrix a, const host_matrix& b) {
    REQUIRE(std::pair(a.rows, a.cols) == std::pair(b.rows, b.cols));
    for (std::size_t k = 0; k < a.values.size(); ++k) a.values[k] -= b.values[k];
    return a;
}

/// It works on the parts of the numbers, which is several times as fast in a build that is not optimised.
inline host_matrix operator*(const host_matrix& a, const host_matrix& b) {
    REQUIRE(a.cols == b.rows);
    host_matrix product{a.rows, b.cols};
    const auto* x = reinterpret_cast<const double*>(a.values.data());
    for (std::size_t i = 0; i < a.rows; ++i) {
        const auto* y = reinterpret_cast<const double*>(b.values.data());
        auto* row = reinterpret_cast<double*>(product.values.data() + i * b.cols);
        for (std::size_t k = 0; k < a.cols; ++k, x += 2) {
            for (std::size_t j = 0; j < 2 * b.cols; j += 2, y += 2) {
                row[j] += x[0] * y[0] - x[1] * y[1];
                row[j + 1] += x[0] * y[1] + x[1] * y[0];
            }
        }
    }
    return product;
}

/// The largest sum of a column's magnitudes; infinite if any is NaN.
inline double norm(const host_matrix& a) {
    double largest = 0;
    for (std::size_t j = 0; j < a.cols; ++j) {
        double total = 0;
        for (std::size_t i = 0; i < a.rows; ++i) total += std::abs(a(i, j));
        largest = std::isnan(total) ? infinity : std::max(largest, total);
    }
    return largest;
}

inline host_matrix diagonal_of(const std::vector<number>& d) {
    return tabulated(d.size(), d.size(), [&](std::size_t i, std::size_t j) { return i == j ? d[i] : 0.0; });
}

inline host_matrix triangle_of(const host_matrix& a, bool is_upper, double elsewhere = 0) {
    return tabulated(a.rows, a.cols,
                     [&](std::size_t i, std::size_t j) { return i == j || (i < j) == is_upper ? a(i, j) : elsewhere; });
}

template <class T> host_matrix random_matrix(std::size_t rows, std::size_t cols, unsigned seed = 1) {
    const std::vector<T> values = random_values<T>(rows * cols, seed, -1, 1);
    return {rows, cols, {values.begin(), values.end()}};
}

template <class T> std::vector<T> narrowed(const std::vector<number>& values) {
    return tabulate(values.size(), [&](std::size_t k) {
        if constexpr (fusel::complex_element<T>)
            return T(values[k]);
        else
            return static_cast<T>(values[k].real());
    });
}

template <class T> fusel::matrix<T> on_device(const fusel::context& ctx, const host_matrix& a) {
    return {ctx, a.rows, a.cols, narrowed<T>(a.values)};
}

/// A vector is one column, and the matrices of a stack lie one below the other.
template <class Array> host_matrix on_host(const Array& a) {
    const auto values = fusel::to_host(a);
    const auto size = a.shape();
    std::size_t rows = 1;
    for (std::size_t k = 0; k < std::max<std::size_t>(size.size() - 1, 1); ++k) rows *= size[k];
    return {rows, size.size() == 1 ? 1 : size[size.size() - 1], {values.begin(), values.end()}};
}

/// Matrix `k` of a stack of `count`.
inline host_matrix member(const host_matrix& stack, std::size_t k, std::size_t count) {
    const std::size_t rows = stack.rows / count;
    return tabulated(rows, stack.cols, [&](std::size_t i, std::size_t j) { return stack(k * rows + i, j); });
}

/// `a`, times a random unitary matrix on its left that depends on the seed.
template <class T> host_matrix mixed(host_matrix a, unsigned seed) {
    constexpr unsigned reflections = 6;
    for (unsigned k = 0; k < reflections && a.rows > 0; ++k) {
        const host_matrix v = random_matrix<T>(a.rows, 1, seed * reflections + k);
        a = a - v * (2 / (adjoint(v) * v)(0, 0).real() * (adjoint(v) * a));
    }
    return a;
}

enum class spectrum : std::uint8_t { even, geometric, clustered, repeated, half_zero };
inline constexpr std::array all_spectra{spectrum::even, spectrum::geometric, spectrum::clustered, spectrum::repeated,
                                        spectrum::half_zero};

/// Values that fall from 1 to `least`, or to 0.
inline std::vector<double> values_of(spectrum kind, std::size_t n, double least) {
    return tabulate(n, [&](std::size_t k) {
        const double place = n == 1 ? 0 : static_cast<double>(k) / static_cast<double>(n - 1);
        if (kind == spectrum::even) return 1 - place * (1 - least);
        if (kind == spectrum::geometric) return std::pow(least, place);
        if (kind == spectrum::clustered) return k == 0 ? 1 : least;
        if (kind == spectrum::repeated) return place < 0.5 ? 1 : 0.25;
        return std::max(1 - 2 * place, 0.0);
    });
}

template <class T> host_matrix with_singular_values(std::size_t rows, std::size_t cols, const std::vector<double>& s) {
    const host_matrix d = tabulated(rows, cols, [&](std::size_t i, std::size_t j) { return i == j ? s[i] : 0.0; });
    return mixed<T>(adjoint(mixed<T>(adjoint(d), 1)), 2);
}

template <class T> host_matrix with_eigenvalues(const std::vector<double>& values) {
    const host_matrix a = mixed<T>(adjoint(mixed<T>(diagonal_of({values.begin(), values.end()}), 3)), 3);
    return 0.5 * (a - -1.0 * adjoint(a));
}

/// The factors that bring a matrix near underflow and overflow.
template <class T> std::array<double, 2> extreme_scales() {
    const double small = std::numeric_limits<fusel::real_t<T>>::min() / epsilon<T>;
    return {small, 1 / small};
}

/// A residual is measured on these columns: all unit vectors, or if those would take long, a few random ones.
inline host_matrix probes(std::size_t n) {
    if (n <= 100) return identity(n);
    return std::sqrt(3 / static_cast<double>(n)) * random_matrix<double>(n, 3, 7);
}

inline double ratio(double error, double size, std::size_t n, double eps) {
    return error == 0 ? 0 : error / size / static_cast<double>(n) / eps;
}

/// How far the product of some factors is from `a`.
template <class T> double residual(const host_matrix& a, const std::vector<host_matrix>& factors) {
    host_matrix product = probes(a.cols);
    for (std::size_t k = factors.size(); k-- > 0;) product = factors[k] * product;
    return ratio(norm(a * probes(a.cols) - product), norm(a), std::max(a.rows, a.cols), epsilon<T>);
}

/// How far the columns of `q` are from orthonormal.
template <class T> double loss_of_orthogonality(const host_matrix& q) {
    return ratio(norm(adjoint(q) * (q * probes(q.cols)) - probes(q.cols)), 1, q.rows, epsilon<T>);
}

/// The backward error of a solution, as LAPACK measures it, which is not divided by the order.
template <class T> double backward_error(const host_matrix& a, const host_matrix& x, const host_matrix& b) {
    return ratio(norm(a * x - b), norm(a) * norm(x), 1, epsilon<T>);
}

} // namespace support::dense
