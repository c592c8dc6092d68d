#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/stop_gradient.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <cstddef>
#include <utility>
#include <vector>

// Operations that give a sparse matrix. They throw `size_mismatch` or `context_mismatch`. An entry that cancels stays,
// as a zero.
namespace fusel {
namespace detail {

template <class S, class T>
concept factor_for = scalar_operand<S> && converts_to<value_t<S>, T>;

template <class T, class F> sparse_matrix<T> mapped(const sparse_matrix<T>& a, const F& f) {
    return sparse_matrix<T>(mapped_values<T, T>(storage_of(a), f));
}

/// Throws `size_mismatch` unless `sizes_fit`, or `context_mismatch`. Returns whether both matrices have a context.
template <class T>
bool check_operands(const sparse_matrix<T>& a, const sparse_matrix<T>& b, bool sizes_fit, const char* verb) {
    if (!sizes_fit)
        fail<size_mismatch>({"cannot ", verb, " ", a.rows(), " x ", a.cols(), " and ", b.rows(), " x ", b.cols()});
    statement s;
    s.join(storage_of(a).ctx.get());
    s.join(storage_of(b).ctx.get());
    return storage_of(a).ctx && storage_of(b).ctx;
}

} // namespace detail

/// Scaling by a host or device scalar. It shares the pattern, and does not wait.
template <floating_element T, detail::factor_for<T> S>
[[nodiscard]] sparse_matrix<T> operator*(const S& factor, const sparse_matrix<T>& a) {
    return detail::mapped(a, [&](const auto& x) { return factor * x; });
}

template <floating_element T, detail::factor_for<T> S>
[[nodiscard]] sparse_matrix<T> operator*(const sparse_matrix<T>& a, const S& factor) {
    return factor * a;
}

template <floating_element T, detail::factor_for<T> S>
[[nodiscard]] sparse_matrix<T> operator/(const sparse_matrix<T>& a, const S& divisor) {
    return detail::mapped(a, [&](const auto& x) { return x / divisor; });
}

template <floating_element T> [[nodiscard]] sparse_matrix<T> operator-(const sparse_matrix<T>& a) {
    return detail::mapped(a, [](const auto& x) { return -x; });
}

template <floating_element T> [[nodiscard]] sparse_matrix<T> conj(const sparse_matrix<T>& a) {
    if constexpr (complex_element<T>)
        return detail::mapped(a, [](const auto& x) { return fusel::conj(x); });
    else
        return sparse_matrix<T>(detail::shared(detail::storage_of(a))); // computed, unlike a copy
}

/// A copy of the values, which a derivative takes as constants.
template <floating_element T> [[nodiscard]] sparse_matrix<T> stop_gradient(const sparse_matrix<T>& a) {
    return detail::mapped(a, [](const auto& x) { return fusel::stop_gradient(x); });
}

/// The sum. Waits.
template <floating_element T>
[[nodiscard]] sparse_matrix<T> operator+(const sparse_matrix<T>& a, const sparse_matrix<T>& b) {
    using namespace detail;
    if (!check_operands(a, b, a.rows() == b.rows() && a.cols() == b.cols(), "add")) return {};
    const entry_keys code{a.rows(), a.cols()};
    const entries<T> x = entries_of<T>(storage_of(a)), y = entries_of<T>(storage_of(b));
    rows_by_part<T> parts(x.keys.nparts());
    const std::vector<std::size_t>& cuts = pattern_of(storage_of(a))->row_cuts;
    for_own_parts(a.context(), [&](std::size_t d) {
        entries<T> both{end_to_end(part_of(x.keys, d), part_of(y.keys, d)),
                        end_to_end(part_of(x.values, d), part_of(y.values, d))};
        sort_entries(both, 0, code.all_bits());
        add_repeats(both);
        parts[d] = as_rows(std::move(both), code, cuts[d], cuts[d + 1] - cuts[d]);
    });
    return sparse_matrix<T>(store_rows(a.context(), code, std::move(parts)));
}

template <floating_element T>
[[nodiscard]] sparse_matrix<T> operator-(const sparse_matrix<T>& a, const sparse_matrix<T>& b) {
    return a + -b;
}

/// The matrix product. Waits.
template <floating_element T>
[[nodiscard]] sparse_matrix<T> operator*(const sparse_matrix<T>& a, const sparse_matrix<T>& b) {
    using namespace detail;
    if (!check_operands(a, b, a.cols() == b.rows(), "multiply")) return {};
    check_sparse_size(a.context(), a.rows(), b.cols());
    return sparse_matrix<T>(store_rows(
        a.context(), {a.rows(), b.cols()},
        multiply(*pattern_of(storage_of(a)), local_rows_of<T>(storage_of(a)), rows_of<T>(storage_of(b)), b.cols())));
}

template <floating_element T>
[[nodiscard]] sparse_matrix<T> prod(const sparse_matrix<T>& a, const sparse_matrix<T>& b) {
    return a * b;
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
