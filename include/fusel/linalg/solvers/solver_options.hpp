#pragma once

// What the iterative solvers take and return.

#include <fusel/container/vector.hpp>
#include <fusel/linalg/prod.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <tuple>

namespace fusel {
namespace detail {

/// The default of a `tolerance` option. Options do not know the element type, so the default must be told from the same
/// number set by the user: it is marked by being the `double` just below that number.
struct default_tolerance {
    double in_double, in_float;

    [[nodiscard]] constexpr double marked() const { return in_double * (1 - 0x1p-53); }

    /// The tolerance for elements of type `T`, if the option has the value `given`.
    template <class T> [[nodiscard]] double resolve(double given) const {
        if (given != marked()) return given;
        return std::same_as<real_of<T>, float> ? in_float : in_double;
    }
};

inline constexpr default_tolerance default_solver_tolerance{.in_double = 1e-8, .in_float = 1e-4};

} // namespace detail

/// The options of `cg`, `bicgstab` and `gmres`.
struct solver_options {
    /// On `norm_2(b - A * x) / norm_2(b)`. Unless it is set, it is 1e-8 in double precision and 1e-4 in single.
    double tolerance = detail::default_solver_tolerance.marked();
    std::size_t max_iterations = 1000;
    std::size_t restart = 30;        ///< the iterations of one cycle of `gmres`
    std::size_t check_interval = 32; ///< the most iterations between two convergence checks, each of which waits
    /// Called at each check, with the iterations so far and the solver's own estimate of the relative residual.
    std::function<void(std::size_t, double)> progress{};
};

/// How a solve ended.
struct solver_result {
    bool converged = false; ///< `residual` meets `tolerance`
    std::size_t iterations = 0;
    double residual = 0;  ///< relative, and computed anew from the `x` that is returned
    bool stalled = false; ///< it stopped early, since it broke down or made no more progress
    double tolerance = 0; ///< the one that applied

    /// A structured binding takes the first three.
    template <std::size_t K> [[nodiscard]] auto& get() {
        return std::get<K>(std::tie(converged, iterations, residual));
    }
    template <std::size_t K> [[nodiscard]] auto& get() const {
        return std::get<K>(std::tie(converged, iterations, residual));
    }
};

/// The preconditioner that changes nothing.
struct no_preconditioner {};

namespace detail {

/// A callable from a vector to an expression that such a vector can take.
template <class F, class T>
concept vector_function = requires(const F& f, const vector<T>& v, vector<T>& result) {
    { f(v) } -> vector_expression;
    result = f(v);
};

} // namespace detail

/// A sparse matrix, a dense one, or a `vector_function`.
template <class A, class T>
concept linear_operator =
    requires(const A& a, vector<T>& v) { v = fusel::prod(a, v); } || detail::vector_function<A, T>;

/// A `vector_function` that approximates the inverse of a matrix.
template <class M, class T>
concept preconditioner = std::same_as<M, no_preconditioner> || detail::vector_function<M, T>;

} // namespace fusel

template <> struct std::tuple_size<fusel::solver_result> : std::integral_constant<std::size_t, 3> {};
template <std::size_t K>
struct std::tuple_element<K, fusel::solver_result> : std::tuple_element<K, std::tuple<bool, std::size_t, double>> {};
