#pragma once

#include <fusel/expr/reductions.hpp>
#include <fusel/interop/compat/vexcl/devlist.hpp>
#include <fusel/interop/compat/vexcl/operations.hpp>

#include <array>
#include <concepts>
#include <limits>
#include <vector>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {

struct SUM {};
struct SUM_Kahan {}; ///< the same as `SUM`, which is compensated
struct MIN {};
struct MAX {};
struct MIN_MAX {};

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

/// What `MIN_MAX` gives: it has the member `s` of `cl_float2` and its kin, and converts to them.
template <class T> struct extremes {
    std::array<T, 2> s;

    template <class Pair>
        requires std::same_as<decltype(Pair::s), T[2]> // NOLINT(*-avoid-c-arrays)
    operator Pair() const {
        return {{s[0], s[1]}};
    }
};

} // namespace detail

/// Reduces an expression in the type `T`, and waits. A multivector gives a `std::array`.
template <fusel::element T, class Kind = SUM> class Reductor {
public:
    explicit Reductor(const std::vector<command_queue>& queues = current_context()) : context_(fusel_context(queues)) {}

    template <fusel::array_expression E> auto operator()(const E& e) const {
        using namespace fusel;
        const auto x = fusel::detail::make_terminal(
            vex::detail::placed_leaf<T, fusel::detail::tree_of<const E&>>{{fusel::detail::as_tree(e)}, context_});
        [[maybe_unused]] const auto of_nothing = [](T start) {
            fusel::detail::host_value<decltype(x)> result{};
            if constexpr (decltype(x)::traits.components == 0)
                result = start;
            else
                result.fill(start);
            return result;
        };
        if constexpr (std::same_as<Kind, MIN>) {
            return x.size() == 0 ? of_nothing(limits::max()) : fusel::min(x);
        } else if constexpr (std::same_as<Kind, MAX>) {
            return x.size() == 0 ? of_nothing(limits::lowest()) : fusel::max(x);
        } else if constexpr (std::same_as<Kind, MIN_MAX>) {
            if (x.size() == 0) return vex::detail::extremes<T>{{limits::max(), limits::lowest()}};
            const auto [least, greatest] = evaluate(lazy::min(x), lazy::max(x));
            return vex::detail::extremes<T>{{least, greatest}};
        } else {
            static_assert(std::same_as<Kind, SUM> || std::same_as<Kind, SUM_Kahan>,
                          "use fusel::reduce for an operator of your own");
            return fusel::sum<T>(x);
        }
    }

private:
    using limits = std::numeric_limits<T>;

    fusel::context context_;
};

} // namespace vex
// NOLINTEND(*-identifier-naming)
