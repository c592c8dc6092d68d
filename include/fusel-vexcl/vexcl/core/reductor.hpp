#pragma once

#include <fusel/expr/reductions.hpp>
#include <vexcl/core/context.hpp>
#include <vexcl/core/operations.hpp>

#include <algorithm>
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

/// Reduces an expression in the type `T`, and waits. A multivector gives a `std::array`. A `Kind` of your own has an
/// `impl<T>` with `initial()` and the function type `device`.
template <class T, class Kind = SUM> class Reductor {
public:
    Reductor(const std::vector<command_queue>& queues = current_context()) : context_(fusel_context(queues)) {}

    template <fusel::array_expression E> auto operator()(const E& e) const {
        using namespace fusel;
        const auto x = fusel::detail::make_terminal(
            vex::detail::placed_leaf<T, fusel::detail::tree_of<const E&>>{{fusel::detail::as_tree(e)}, context_});
        [[maybe_unused]] const auto of_nothing = [](lane start) {
            T all{};
            std::fill_n(reinterpret_cast<lane*>(&all), fusel::detail::scalar_count<T>, start);
            fusel::detail::host_value<decltype(x)> result{};
            if constexpr (decltype(x)::traits.components == 0)
                result = all;
            else
                result.fill(all);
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
        } else if constexpr (std::same_as<Kind, SUM> || std::same_as<Kind, SUM_Kahan>) {
            return fusel::sum<T>(x);
        } else {
            using own = typename Kind::template impl<T>;
            return fusel::reduce(x, static_cast<T>(own::initial()), typename own::device());
        }
    }

private:
    using lane = fusel::detail::lane_of<T>;
    using limits = std::numeric_limits<lane>;

    fusel::context context_;
};

template <class T, class Kind> Reductor<T, Kind> get_reductor(const std::vector<command_queue>& queues) {
    return Reductor<T, Kind>(queues);
}

} // namespace vex
// NOLINTEND(*-identifier-naming)
