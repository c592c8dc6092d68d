#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/control_flow.hpp>
#include <fusel/expr/fixed_array.hpp>
#include <fusel/expr/traced.hpp>
#include <fusel/expr/views/of_containers.hpp>

#include <cmath>
#include <cstddef>
#include <tuple>
#include <utility>

// The algebra of fixed vectors and matrices. Each function is written once, for lanes that are numbers or symbols; on
// arrays it is traced, and acts on each element.
namespace fusel {
namespace detail {

/// The type of a lane that has the values of a `T`'s, and is not rounded to an integer or to 16 bits.
template <class T>
using floating_lane = std::conditional_t<element<T>, as_floating<value_t<T>>, symbolic<as_floating<value_t<T>>>>;

template <class T> auto magnitude(const T& x) {
    using std::abs;
    return abs(x);
}

template <class T> auto conjugate(const T& x) {
    if constexpr (complex_element<value_t<T>>)
        return conj(x);
    else
        return x;
}

/// The product of some numbers, free of overflow and underflow on the way. Each factor and each partial product is
/// brought near 1 by a large power of two, and those powers are put back at the end.
template <class T, std::size_t N> T scaled_product(const fixed_vector<T, N>& factors) {
    using real = real_t<T>;
    constexpr auto far = static_cast<real>(std::same_as<real, float> ? 0x1p42 : 0x1p340), step = far * far;
    auto steps = magnitude(T{}); // that have been divided out
    const auto reduced = [&](T x) {
        const auto is_large = magnitude(x) > far, is_small = magnitude(x) < 1 / far;
        steps += fusel::where(is_large, real{1}, fusel::where(is_small, real{-1}, real{0}));
        return T(x * fusel::where(is_large, 1 / step, fusel::where(is_small, step, real{1})));
    };
    T product = reduced(factors[0]);
    for (std::size_t k = 1; k < N; ++k) product = reduced(product * reduced(factors[k]));
    for (const real done : {real{0}, real{1}, real{2}}) // three steps take any such product out of range
        product *= fusel::where(steps > done, step, fusel::where(steps < -done, 1 / step, real{1}));
    return product;
}

/// Gaussian elimination with partial pivoting, which leaves the solutions in `b`. It returns the pivots, with signs
/// that make their product the determinant.
template <class T, std::size_t N, class B> fixed_vector<T, N> eliminate(fixed_matrix<T, N, N> a, B& b) {
    static_assert(N <= 8, "solve, inverse and determinant take fixed matrices of up to 8 x 8");
    constexpr std::size_t sides = B::size() / N;
    fixed_vector<T, N> pivots;
    for (std::size_t k = 0; k < N; ++k) {
        auto sign = magnitude(T(1));
        for (std::size_t i = k + 1; i < N; ++i) {
            const auto swaps = magnitude(a(i, k)) > magnitude(a(k, k));
            const auto exchange = [&](auto& x, auto& y) {
                std::tie(x, y) = std::pair(fusel::where(swaps, y, x), fusel::where(swaps, x, y));
            };
            for (std::size_t j = k; j < N; ++j) exchange(a(k, j), a(i, j));
            for (std::size_t j = 0; j < sides; ++j) exchange(b(k, j), b(i, j));
            sign = fusel::where(swaps, -sign, sign);
        }
        pivots[k] = a(k, k) * sign;
        for (std::size_t i = k + 1; i < N; ++i) {
            const T factor = fusel::where(a(k, k) != T{}, a(i, k) / a(k, k), T{});
            for (std::size_t j = k + 1; j < N; ++j) a(i, j) -= factor * a(k, j);
            for (std::size_t j = 0; j < sides; ++j) b(i, j) -= factor * b(k, j);
        }
    }
    for (std::size_t k = N; k-- > 0;)
        for (std::size_t j = 0; j < sides; ++j) {
            b(k, j) /= a(k, k);
            for (std::size_t i = 0; i < k; ++i) b(i, j) -= a(i, k) * b(k, j);
        }
    return pivots;
}

/// Operands with lanes that are not all `fixed_array`s: expressions, or `cl_float4` and its kin.
template <class... A>
concept lane_operands = (operand<A> && ...) && (has_lanes<value_t<A>> && ...) && compatible<A...> &&
                        (!std::derived_from<A, fixed_base> || ...);

template <class F, class... A> auto on_each_element(F f, const A&... operands) {
    if constexpr ((computable<A> && ...)) {
        return f(typename aggregate_traits<A>::template with<lane_of<A>>(operands)...);
    } else {
        return fusel::traced(pure<F>{f})(operands...);
    }
}

} // namespace detail

/// The product of two matrices, or of a matrix and a vector.
template <class T, class U, std::size_t Rows, std::size_t N, std::size_t... Cols>
[[nodiscard]] auto prod(const fixed_matrix<T, Rows, N>& a, const detail::fixed_array<U, N, Cols...>& b) {
    detail::fixed_array<decltype(a[0] * b[0]), Rows, Cols...> c;
    for (std::size_t i = 0; i < Rows; ++i)
        for (std::size_t j = 0; j < c.size() / Rows; ++j) {
            c(i, j) = a(i, 0) * b(0, j);
            for (std::size_t k = 1; k < N; ++k) c(i, j) += a(i, k) * b(k, j);
        }
    return c;
}

template <class T, std::size_t Rows, std::size_t Cols>
[[nodiscard]] auto transpose(const fixed_matrix<T, Rows, Cols>& a) {
    fixed_matrix<T, Cols, Rows> turned;
    for (std::size_t k = 0; k < a.size(); ++k) turned(k % Cols, k / Cols) = a[k];
    return turned;
}

/// The product of a row vector and a matrix.
template <class T, class U, std::size_t N, std::size_t Cols>
[[nodiscard]] auto prod(const fixed_vector<T, N>& x, const fixed_matrix<U, N, Cols>& a) {
    return fusel::prod(fusel::transpose(a), x);
}

/// The matrix whose element `(i, j)` is `a[i] * b[j]`.
template <class T, class U, std::size_t Rows, std::size_t Cols>
[[nodiscard]] auto outer(const fixed_vector<T, Rows>& a, const fixed_vector<U, Cols>& b) {
    fixed_matrix<decltype(a[0] * b[0]), Rows, Cols> c;
    for (std::size_t i = 0; i < Rows; ++i)
        for (std::size_t j = 0; j < Cols; ++j) c(i, j) = a[i] * b[j];
    return c;
}

/// The sum of `conj(a[k]) * b[k]`.
template <class T, class U, std::size_t N>
[[nodiscard]] auto dot(const fixed_vector<T, N>& a, const fixed_vector<U, N>& b) {
    auto total = detail::conjugate(a[0]) * b[0];
    for (std::size_t k = 1; k < N; ++k) total += detail::conjugate(a[k]) * b[k];
    return total;
}

template <class T, class U> [[nodiscard]] auto cross(const fixed_vector<T, 3>& a, const fixed_vector<U, 3>& b) {
    return fixed_vector<decltype(a[0] * b[0]), 3>(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                                                  a[0] * b[1] - a[1] * b[0]);
}

/// As in OpenCL C: that of the first three lanes, and then 0.
template <class T, class U> [[nodiscard]] auto cross(const fixed_vector<T, 4>& a, const fixed_vector<U, 4>& b) {
    const auto c = fusel::cross(fixed_vector<T, 3>(a[0], a[1], a[2]), fixed_vector<U, 3>(b[0], b[1], b[2]));
    return fixed_vector<decltype(a[0] * b[0]), 4>(c[0], c[1], c[2], 0);
}

/// The Euclidean length, free of overflow and underflow on the way.
template <class T, std::size_t N> [[nodiscard]] auto length(const fixed_vector<T, N>& a) {
    using std::sqrt;
    using real = detail::as_floating<real_t<T>>;
    constexpr auto far = static_cast<real>(std::same_as<real, float> ? 0x1p48 : 0x1p480),
                   step = static_cast<real>(std::same_as<real, float> ? 0x1p90 : 0x1p600);
    const fixed_vector<detail::floating_lane<T>, N> wide = a;
    const auto plain = detail::magnitude(fusel::dot(wide, wide));
    const auto scale = fusel::where(plain < 1 / (far * far), step, fusel::where(plain < far * far, real{1}, 1 / step));
    return sqrt(detail::magnitude(fusel::dot(wide * scale, wide * scale))) / scale;
}

/// The `x` for which `prod(a, x)` is `b`, a vector or a matrix. A singular `a` gives infinities or NaN.
template <class T, class U, std::size_t N, std::size_t... Cols>
[[nodiscard]] auto solve(const fixed_matrix<T, N, N>& a, const detail::fixed_array<U, N, Cols...>& b) {
    using lane = detail::floating_lane<decltype(a[0] * b[0])>;
    detail::fixed_array<lane, N, Cols...> x = b;
    detail::eliminate(fixed_matrix<lane, N, N>(a), x);
    return x;
}

template <class T, std::size_t N> [[nodiscard]] auto inverse(const fixed_matrix<T, N, N>& a) {
    fixed_matrix<T, N, N> unit;
    for (std::size_t k = 0; k < N; ++k) unit(k, k) = 1;
    return fusel::solve(a, unit);
}

/// A floating number, also for integers. The product of the pivots neither overflows nor underflows on the way.
template <class T, std::size_t N> [[nodiscard]] auto determinant(const fixed_matrix<T, N, N>& a) {
    fixed_vector<detail::floating_lane<T>, N> unused;
    return detail::scaled_product(detail::eliminate(fixed_matrix<detail::floating_lane<T>, N, N>(a), unused));
}

/// The function of this name, of each element of arrays.
#define FUSEL_DETAIL_ON_EACH(name, count)                                                                              \
    template <class... A>                                                                                              \
        requires(sizeof...(A) == (count)) && detail::lane_operands<A...>                                               \
    [[nodiscard]] auto name(const A&... operands) {                                                                    \
        return detail::on_each_element([](const auto&... x) { return fusel::name(x...); }, operands...);               \
    }

FUSEL_DETAIL_ON_EACH(prod, 2)
FUSEL_DETAIL_ON_EACH(dot, 2)
FUSEL_DETAIL_ON_EACH(outer, 2)
FUSEL_DETAIL_ON_EACH(cross, 2)
FUSEL_DETAIL_ON_EACH(length, 1)
FUSEL_DETAIL_ON_EACH(solve, 2)
FUSEL_DETAIL_ON_EACH(inverse, 1)
FUSEL_DETAIL_ON_EACH(determinant, 1)

#undef FUSEL_DETAIL_ON_EACH

/// A vector of fixed matrices has no axes to exchange, so each matrix is transposed.
template <detail::view_source E>
    requires(rank_of<E> == 1) && requires(value_t<E> x) { fusel::transpose(x); }
[[nodiscard]] auto transpose(E&& e) {
    return detail::on_each_element([](const auto& x) { return fusel::transpose(x); }, std::forward<E>(e));
}

template <detail::container E>
    requires(rank_of<E> == 1) && requires(value_t<E> x) { fusel::transpose(x); }
[[nodiscard]] auto transpose(const E& e) {
    return fusel::transpose(detail::as_tree(e));
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
