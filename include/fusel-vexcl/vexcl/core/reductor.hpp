#pragma once

#include <fusel/expr/reductions.hpp>
#include <fusel/expr/views/slice.hpp>
#include <vexcl/core/context.hpp>
#include <vexcl/core/function.hpp>
#include <vexcl/core/operations.hpp>
#include <vexcl/core/types.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {
namespace detail {

template <class Kind, class T> struct standard_impl;

} // namespace detail

// A `Reductor` runs fusel's own reductions for these. Their `impl` is there for kinds of the user's to build on.

struct SUM {
    template <class T> using impl = detail::standard_impl<SUM, T>;
};
struct SUM_Kahan : SUM {}; ///< the same as `SUM`, which is compensated
struct MIN {
    template <class T> using impl = detail::standard_impl<MIN, T>;
};
struct MAX {
    template <class T> using impl = detail::standard_impl<MAX, T>;
};

/// Several kinds in one pass. The result is the smallest of OpenCL's vectors that holds them.
template <class... Kind> struct CombineReductors {};
using MIN_MAX = CombineReductors<MIN, MAX>;

namespace detail {

/// An expression that gets a context, if it has none of its own.
template <class T, class Source> struct placed_leaf : fusel::detail::cast_leaf<T, Source> {
    fusel::context fallback;

    fusel::detail::node_id lower(fusel::detail::statement& s) const {
        const fusel::detail::node_id values = fusel::detail::cast_leaf<T, Source>::lower(s);
        if (s.ctx == nullptr) s.join(&state_of(fallback));
        return values;
    }
};

template <class T> T in_each_lane(fusel::detail::lane_of<T> value) { return fusel::detail::convert_element<T>(value); }

template <class Impl, class Otherwise> struct result_or : std::type_identity<Otherwise> {};
template <class Impl, class Otherwise>
    requires requires { typename Impl::result_type; }
struct result_or<Impl, Otherwise> : std::type_identity<typename Impl::result_type> {};

/// A kind of the user's, on elements of type `T`. Its `device_in` takes an element into a partial result, and its
/// `device_out` joins two partial results. One function type `device` may do for both.
template <class Kind, class T> struct reduction_of {
    using own = typename Kind::template impl<T>;
    using result_type = typename result_or<own, T>::type;

    static result_type initial() { return static_cast<result_type>(own::initial()); }

    /// The partial result of each element by itself.
    template <class X> static auto terms(const X& x) {
        if constexpr (requires { typename own::device_in; })
            return typename own::device_in()(initial(), x);
        else
            return x;
    }

    static auto join() {
        if constexpr (requires { typename own::device_out; })
            return typename own::device_out();
        else
            return typename own::device();
    }

    template <class X> static auto lazy(const X& x) {
        if constexpr (fusel::element<result_type>)
            return fusel::lazy::reduce(terms(x), initial(), join());
        else
            return by_halves(terms(x));
    }

    /// fusel reduces only numbers by an operator of the user's. Anything else joins its halves until one is left.
    static auto by_halves(fusel::vector<result_type> parts) {
        for (std::size_t n = parts.size(); n > 1; n -= n / 2)
            fusel::slice(parts, 0, n / 2) = join()(fusel::slice(parts, 0, n / 2), fusel::slice(parts, n - n / 2, n));
        return fusel::detail::make_terminal(fusel::detail::element_leaf<result_type>{leaf_of(parts).source, 0});
    }
};

template <class T> struct reduction_of<SUM, T> {
    using result_type = T;
    static T initial() { return {}; }
    template <class X> static auto lazy(const X& x) { return fusel::lazy::sum<T>(x); }
};

template <class T> struct reduction_of<SUM_Kahan, T> : reduction_of<SUM, T> {};

template <class T> struct reduction_of<MIN, T> {
    using result_type = T;
    static T initial() { return in_each_lane<T>(std::numeric_limits<fusel::detail::lane_of<T>>::max()); }
    template <class X> static auto lazy(const X& x) { return fusel::lazy::min(x); }
};

template <class T> struct reduction_of<MAX, T> {
    using result_type = T;
    static T initial() { return in_each_lane<T>(std::numeric_limits<fusel::detail::lane_of<T>>::lowest()); }
    template <class X> static auto lazy(const X& x) { return fusel::lazy::max(x); }
};

template <class Kind, class T> struct standard_impl {
    using result_type = T;

    static T initial() { return reduction_of<Kind, T>::initial(); }

    struct device_in : UserFunction<device_in, T(T, T)> {
        static std::string body() {
            if constexpr (std::same_as<Kind, MIN>) return "return min(prm1, prm2);";
            if constexpr (std::same_as<Kind, MAX>) return "return max(prm1, prm2);";
            return "return prm1 + prm2;";
        }
    };
    using device_out = device_in;

    T operator()(const T& a, const T& b) const {
        if constexpr (std::same_as<Kind, MIN>)
            return std::min(a, b);
        else if constexpr (std::same_as<Kind, MAX>)
            return std::max(a, b);
        else
            return static_cast<T>(a + b);
    }
};

/// The kinds that a `Reductor` runs together, and how their results become its own.
template <class Kind, class T> struct joint_reduction {
    using result_type = typename reduction_of<Kind, T>::result_type;

    static result_type initial() { return reduction_of<Kind, T>::initial(); }
    template <class X> static auto run(const X& x) { return fusel::evaluate(reduction_of<Kind, T>::lazy(x)); }
    static result_type pack(const result_type& only) { return only; }
};

template <class... Kind, class T> struct joint_reduction<CombineReductors<Kind...>, T> {
    using result_type = typename cl_vector_of<T, static_cast<int>(std::bit_ceil(sizeof...(Kind)))>::type;

    static result_type initial() { return pack(reduction_of<Kind, T>::initial()...); }
    template <class X> static auto run(const X& x) { return fusel::evaluate(reduction_of<Kind, T>::lazy(x)...); }
    template <class... Value> static result_type pack(const Value&... values) {
        return std::bit_cast<result_type>(std::array<T, std::bit_ceil(sizeof...(Kind))>{static_cast<T>(values)...});
    }
};

} // namespace detail

/// Reduces an expression in the type `T`, and waits. A multivector gives a `std::array`. A `Kind` of your own has an
/// `impl<T>` with `result_type`, `initial()`, and the function types `device_in` and `device_out`.
template <class T, class Kind = SUM> class Reductor {
    using reduction = detail::joint_reduction<Kind, T>;

public:
    using result_type = typename reduction::result_type;

    Reductor(const std::vector<command_queue>& queues = current_context()) : context_(fusel_context(queues)) {}

    template <fusel::array_expression E> auto operator()(const E& e) const {
        const auto x = fusel::detail::make_terminal(
            detail::placed_leaf<T, fusel::detail::tree_of<const E&>>{{fusel::detail::as_tree(e)}, context_});
        if constexpr (constexpr std::size_t components = decltype(x)::traits.components; components == 0) {
            if (x.size() == 0) return reduction::initial();
            return std::apply([](const auto&... each) { return reduction::pack(each...); }, reduction::run(x));
        } else {
            std::array<result_type, components> results{};
            results.fill(reduction::initial());
            if (x.size() == 0) return results;
            const auto by_kind = reduction::run(x);
            for (std::size_t k = 0; k < components; ++k)
                results[k] = std::apply([k](const auto&... each) { return reduction::pack(each[k]...); }, by_kind);
            return results;
        }
    }

private:
    fusel::context context_;
};

template <class T, class Kind> Reductor<T, Kind> get_reductor(const std::vector<command_queue>& queues) {
    return Reductor<T, Kind>(queues);
}

} // namespace vex
// NOLINTEND(*-identifier-naming)
