#pragma once

// Makes vector, matrix and multivector state types of Boost.odeint's explicit steppers.

#include <fusel/base/push_macros.inc>

#include <fusel/base/floating.hpp>
#include <fusel/container/matrix.hpp>
#include <fusel/container/multivector.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/tie.hpp>

#include <boost/numeric/odeint/algebra/algebra_dispatcher.hpp>
#include <boost/numeric/odeint/algebra/default_operations.hpp>
#include <boost/numeric/odeint/algebra/operations_dispatcher.hpp>
#include <boost/numeric/odeint/algebra/vector_space_algebra.hpp>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/util/copy.hpp>
#include <boost/numeric/odeint/util/is_resizeable.hpp>
#include <boost/numeric/odeint/util/resize.hpp>
#include <boost/numeric/odeint/util/same_size.hpp>

#include <cmath>
#include <tuple>
#include <vector>

namespace fusel {

namespace detail {

/// A container of floating or complex numbers.
template <class S>
concept ode_state =
    array_expression<S> && floating_element<computed<lane_of<value_t<S>>>> && requires(const S& x) { x.context(); };

} // namespace detail

/// odeint's operations act on whole states, so each stage is one kernel.
struct odeint_algebra : boost::numeric::odeint::vector_space_algebra {
    /// Over all components. Waits.
    template <array_expression E> static detail::computed<real_t<E>> norm_inf(const E& e) {
        const auto norms = fusel::norm_inf(e);
        if constexpr (detail::tree_of<E>::traits.components == 0) {
            return norms;
        } else {
            real_t<E> largest = 0;
            for (const real_t<E> norm : norms)
                if (!detail::is_nan(largest) && (detail::is_nan(norm) || norm > largest)) largest = norm;
            return largest;
        }
    }
};

/// odeint's own operations, but for the two that copy a state.
struct odeint_operations : boost::numeric::odeint::default_operations {
    template <class A = double, class B = A> struct scale_sum_swap2 {
        A a;
        B b;

        scale_sum_swap2(A first, B second) : a(first), b(second) {}

        template <detail::ode_state S> void operator()(S& x, S& y, const S& z) const {
            fusel::tie(x, y) = std::forward_as_tuple(a * y + b * z, x);
        }
    };

    template <class Factor = double> struct rel_error {
        Factor absolute, relative, of_state, of_slope;

        rel_error(Factor eps_abs, Factor eps_rel, Factor a_x, Factor a_dxdt)
            : absolute(eps_abs), relative(eps_rel), of_state(a_x), of_slope(a_dxdt) {}

        template <detail::ode_state S> [[nodiscard]] auto of(const S& error, const S& x, const S& slope) const {
            return fusel::abs(error) /
                   (absolute + relative * (of_state * fusel::abs(x) + of_slope * fusel::abs(slope)));
        }

        template <detail::ode_state S> void operator()(S& error, const S& x, const S& slope) const {
            error = of(error, x, slope);
        }
    };
};

} // namespace fusel

namespace boost::numeric::odeint {

template <fusel::detail::ode_state S> struct algebra_dispatcher<S> {
    using algebra_type = fusel::odeint_algebra;
};

template <fusel::detail::ode_state S> struct operations_dispatcher<S> {
    using operations_type = fusel::odeint_operations;
};

// Which `true_type` odeint expects depends on its version.
template <fusel::detail::ode_state S> struct is_resizeable<S> : is_resizeable<std::vector<double>> {};

template <fusel::detail::ode_state S> struct same_size_impl<S, S> {
    static bool same_size(const S& a, const S& b) {
        if constexpr (fusel::rank_of<S> > 1)
            if (a.shape() != b.shape()) return false;
        return a.size() == b.size() && (a.size() == 0 || a.context() == b.context());
    }
};

template <fusel::detail::ode_state S> struct resize_impl<S, S> {
    static void resize(S& x, const S& model) {
        if constexpr (requires { model.split(); })
            S(model.context(), model.shape(), model.split()).swap(x);
        else if constexpr (fusel::rank_of<S> == 2)
            S(model.context(), model.rows(), model.cols()).swap(x);
        else
            S(model.context(), model.size()).swap(x);
    }
};

template <fusel::detail::ode_state S> struct copy_impl<S, S> {
    static void copy(const S& from, S& to) { to = from; }
};

/// The error norm is one reduction, which stores nothing.
template <class Value> class default_error_checker<Value, fusel::odeint_algebra, fusel::odeint_operations> {
public:
    using value_type = Value;
    using algebra_type = fusel::odeint_algebra;
    using operations_type = fusel::odeint_operations;

    default_error_checker(Value eps_abs = Value(1e-6), Value eps_rel = Value(1e-6), Value a_x = 1, Value a_dxdt = 1)
        : weights_(eps_abs, eps_rel, a_x, a_dxdt) {}

    template <fusel::detail::ode_state S, class Time>
    [[nodiscard]] Value error(const S& x, const S& slope, const S& estimate, Time dt) const {
        auto scaled = weights_;
        scaled.of_slope *= static_cast<Value>(std::abs(dt));
        return static_cast<Value>(algebra_type::norm_inf(scaled.of(estimate, x, slope)));
    }

    template <fusel::detail::ode_state S, class Time>
    [[nodiscard]] Value error(algebra_type& /*algebra*/, const S& x, const S& slope, const S& estimate, Time dt) const {
        return error(x, slope, estimate, dt);
    }

private:
    operations_type::rel_error<Value> weights_;
};

} // namespace boost::numeric::odeint

#include <fusel/base/pop_macros.inc>
