#pragma once

#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ostream>
#include <utility>

namespace fusel {

/// The base of fixed vectors and matrices; through it, a call finds fusel's functions.
struct fixed_base {};

namespace detail {

template <class T> inline constexpr bool is_host_array = false;
template <element T, std::size_t... Extents> inline constexpr bool is_host_array<fixed_array<T, Extents...>> = true;

/// Host values, of which at least one is a fixed vector or matrix, that a built-in takes.
template <const builtin& Row, class... A>
concept applies_on_host =
    (is_host_array<A> || ...) && (computable<A> && ...) && typing<Row, typed<A, element<A>>...>::valid;

/// Lane `k` of a host value, as a built-in takes it. Integers that it compares or chooses from keep their order, also
/// where the `Shared` type does not hold them.
template <const builtin& Row, class Shared, class A> constexpr auto lane_for(const A& operand, std::size_t k) {
    const auto lane = std::bit_cast<std::array<lane_of<A>, scalar_count<A>>>(operand)[k % scalar_count<A>];
    constexpr bool has_sign_rule =
        std::integral<Shared> && !std::same_as<Shared, bool> && Row.signs != sign_rule::converts;
    if constexpr (!has_sign_rule) {
        return convert_element<Shared>(lane);
    } else if constexpr (Row.signs == sign_rule::compares) {
        return std::pair(std::cmp_greater_equal(+lane, 0), static_cast<std::uint64_t>(+lane));
    } else {
        using limits = std::numeric_limits<Shared>;
        if (std::cmp_less(+lane, +limits::min())) return limits::min();
        return std::cmp_greater(+lane, +limits::max()) ? limits::max() : convert_element<Shared>(lane);
    }
}

/// Applies `f` lane by lane, in the types that the built-in has on a device.
template <const builtin& Row, class F, class... A> constexpr auto on_lanes(F f, const A&... operands) {
    using types = typing<Row, typed<A, element<A>>...>;
    typename aggregate_traits<typename types::result>::template with<typename types::lane> result;
    for (std::size_t k = 0; k < result.size(); ++k)
        result.data()[k] =
            convert_element<typename types::lane>(f(lane_for<Row, typename types::shared>(operands, k)...));
    return result;
}

// clang-format off
#define FUSEL_DETAIL_HOST_BINARY(name, row, formula) \
    template <class A, class B> requires applies_on_host<rows::row, A, B> \
    [[nodiscard]] friend constexpr auto name(const A& x, const B& y) { return on_lanes<rows::row>([](auto a, auto b) { return formula; }, x, y); }
#define FUSEL_DETAIL_HOST_COMPOUND(symbol, assignment, row) \
    FUSEL_DETAIL_HOST_BINARY(operator symbol, row, a symbol b) /* NOLINT(*-macro-parentheses) */ \
    template <class A, class B> requires is_host_array<A> && applies_on_host<rows::row, A, B> \
    friend constexpr A& operator assignment(A& x, const B& y) { return x = A(x symbol y); }
#define FUSEL_DETAIL_HOST_UNARY(name, row, formula) \
    template <class A> requires applies_on_host<rows::row, A> \
    [[nodiscard]] friend constexpr auto name(const A& x) { return on_lanes<rows::row>([](auto a) { return formula; }, x); }
#define FUSEL_DETAIL_HOST_MATH(name) FUSEL_DETAIL_HOST_UNARY(name, name##_row, std::name(a))
// clang-format on

/// Arithmetic on host values. As friends, these are found only for fixed vectors and matrices.
struct host_lanes {
    FUSEL_DETAIL_HOST_COMPOUND(+, +=, plus)
    FUSEL_DETAIL_HOST_COMPOUND(-, -=, minus)
    FUSEL_DETAIL_HOST_COMPOUND(*, *=, times)
    FUSEL_DETAIL_HOST_COMPOUND(/, /=, over)
    FUSEL_DETAIL_HOST_COMPOUND(%, %=, modulo)
    FUSEL_DETAIL_HOST_BINARY(operator<, less, (a < b))
    FUSEL_DETAIL_HOST_BINARY(operator<=, at_most, a <= b)
    FUSEL_DETAIL_HOST_BINARY(operator>, greater, a > b)
    FUSEL_DETAIL_HOST_BINARY(operator>=, at_least, a >= b)
    FUSEL_DETAIL_HOST_BINARY(min, min_row, b < a || std::isnan(b) ? b : a)
    FUSEL_DETAIL_HOST_BINARY(max, max_row, b > a || std::isnan(b) ? b : a)
    FUSEL_DETAIL_HOST_BINARY(pow, pow_row, std::pow(a, b))
    FUSEL_DETAIL_HOST_UNARY(operator+, identity, a)
    FUSEL_DETAIL_HOST_UNARY(operator-, negate, -a)
    FUSEL_DETAIL_HOST_MATH(abs)
    FUSEL_DETAIL_HOST_MATH(ceil)
    FUSEL_DETAIL_HOST_MATH(cos)
    FUSEL_DETAIL_HOST_MATH(exp)
    FUSEL_DETAIL_HOST_MATH(floor)
    FUSEL_DETAIL_HOST_MATH(log)
    FUSEL_DETAIL_HOST_MATH(rint)
    FUSEL_DETAIL_HOST_MATH(round)
    FUSEL_DETAIL_HOST_MATH(sin)
    FUSEL_DETAIL_HOST_MATH(sqrt)
};

#undef FUSEL_DETAIL_HOST_BINARY
#undef FUSEL_DETAIL_HOST_COMPOUND
#undef FUSEL_DETAIL_HOST_UNARY
#undef FUSEL_DETAIL_HOST_MATH

template <class T, std::size_t... Extents> struct describes {};

template <element T, std::size_t... Extents> struct describes<symbolic<T>, Extents...> {
    using fusel_described = fixed_array<T, Extents...>;
};

/// A fixed-size vector or matrix of Eigen's, or an expression of that size.
template <class M, std::size_t Rows, std::size_t Cols>
concept eigen_fixed = (int{M::RowsAtCompileTime} == int{Rows}) && (int{M::ColsAtCompileTime} == int{Cols});

/// What `fixed_vector` and `fixed_matrix` name. Its lanes are numbers, or in a traced function `symbolic` ones.
template <class T, std::size_t... Extents>
class fixed_array : public fixed_base, public host_lanes, public describes<T, Extents...> {
    static constexpr std::size_t count = (Extents * ...), width = count / std::array{Extents...}[0];

public:
    using value_type = T;

    /// Zeros.
    constexpr fixed_array() = default;

    /// A value for each lane, row by row.
    template <scalar_operand... Lane>
        requires(sizeof...(Lane) == count) && (element<value_t<Lane>> && ...)
    constexpr fixed_array(const Lane&... lanes) : lanes_{converted(lanes)...} {}

    /// One value for all.
    template <scalar_operand Lane>
        requires(count > 1) && element<value_t<Lane>>
    constexpr explicit fixed_array(const Lane& all) {
        lanes_.fill(converted(all));
    }

    template <class U>
        requires(element<U> || !element<T>)
    constexpr fixed_array(const fixed_array<U, Extents...>& other) {
        take(other.data());
    }

    template <std::convertible_to<T> U> constexpr fixed_array(const std::array<U, count>& other) { take(other.data()); }

    /// From `cl_float4` and its kin. A vector of three converts from and to `cl_float3`, which has room for four.
    template <opencl_vector V>
        requires(std::extent_v<decltype(V::s)> == (count == 3 ? 4 : count))
    constexpr fixed_array(const V& other) {
        take(other.s);
    }

    template <eigen_fixed<count / width, width> M> fixed_array(const M& other) {
        const auto& values = other.eval();
        for (int k = 0; k < int{count}; ++k) data()[k] = converted(values(k / int{width}, k % int{width}));
    }

    constexpr operator std::array<T, count>() const { return lanes_; }

    template <opencl_vector V>
        requires(std::extent_v<decltype(V::s)> == (count == 3 ? 4 : count)) && element<T>
    constexpr operator V() const {
        V other{};
        for (std::size_t k = 0; k < count; ++k) other.s[k] = convert_element<lane_of<V>>(lanes_[k]);
        return other;
    }

    template <eigen_fixed<count / width, width> M>
        requires std::same_as<M, typename M::PlainObject>
    operator M() const {
        M other;
        for (int k = 0; k < int{count}; ++k)
            other(k / int{width}, k % int{width}) = convert_element<typename M::Scalar>(data()[k]);
        return other;
    }

    [[nodiscard]] static constexpr std::size_t size() { return count; }
    [[nodiscard]] constexpr T* data() { return lanes_.data(); }
    [[nodiscard]] constexpr const T* data() const { return lanes_.data(); }

    /// Lane `k`, counted row by row, and that of row `i` and column `j`. They throw `out_of_range`.
    [[nodiscard]] constexpr T& operator[](std::size_t k) { return lanes_[checked(k, count)]; }
    [[nodiscard]] constexpr const T& operator[](std::size_t k) const { return lanes_[checked(k, count)]; }
    [[nodiscard]] constexpr T& operator()(std::size_t i, std::size_t j) { return lanes_[place(i, j)]; }
    [[nodiscard]] constexpr const T& operator()(std::size_t i, std::size_t j) const { return lanes_[place(i, j)]; }

    [[nodiscard]] friend constexpr bool operator==(const fixed_array& a, const fixed_array& b)
        requires element<T>
    {
        return a.lanes_ == b.lanes_;
    }

    /// Prints the lanes as `(1, 2, 3)`.
    friend std::ostream& operator<<(std::ostream& out, const fixed_array& x)
        requires element<T>
    {
        for (std::size_t k = 0; k < count; ++k) out << (k == 0 ? "(" : ", ") << +x[k];
        return out << ')';
    }

private:
    std::array<T, count> lanes_{};

    template <class U> static constexpr T converted(const U& x) {
        if constexpr (element<T>)
            return convert_element<T>(x);
        else
            return T(x);
    }

    template <class U> constexpr void take(const U* given) {
        for (std::size_t k = 0; k < count; ++k) lanes_[k] = converted(given[k]);
    }

    static constexpr std::size_t checked(std::size_t k, std::size_t extent) {
        if (k >= extent) check_index(k, extent);
        return k;
    }

    static constexpr std::size_t place(std::size_t i, std::size_t j) {
        return checked(i, count / width) * width + checked(j, width);
    }
};

} // namespace detail

/// `N` numbers with no padding: an element, and a host value. Operators and functions act on each lane, but `==` and
/// `!=` compare all.
template <class T, std::size_t N> using fixed_vector = detail::fixed_array<T, N>;

/// The same with `Rows` rows of `Cols` numbers.
template <class T, std::size_t Rows, std::size_t Cols> using fixed_matrix = detail::fixed_array<T, Rows, Cols>;

} // namespace fusel
