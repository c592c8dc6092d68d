#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/operators.hpp>

#include <tuple>
#include <utility>

namespace fusel {
namespace detail {

template <class Sources, class Places, class... Target> inline constexpr bool each_assignable = false;
template <class Sources, std::size_t... K, class... Target>
inline constexpr bool each_assignable<Sources, std::index_sequence<K...>, Target...> =
    (assignable_to<std::tuple_element_t<K, Sources>, Target> && ...);

/// What one component of a multivector gets of an expression.
template <class Source> struct one_component_leaf {
    using value_type = typename Source::value_type;
    static constexpr properties traits{
        .rank = Source::traits.rank, .weak = Source::traits.weak, .adopts_rank = Source::traits.adopts_rank};

    Source source;
    std::size_t component;

    node_id lower(statement& s) const { return lower_as(s, type_of<value_type>); }

    node_id lower_as(statement& s, type to) const {
        const std::size_t outer = std::exchange(s.component, component);
        const node_id value = detail::lower(source, s, to);
        s.component = outer;
        return value;
    }
};

/// One operand for all of `N` targets, or one with a component for each.
template <class E, std::size_t N>
concept spreads_over = operand<E> && (tree_of<E>::traits.components == 0 || tree_of<E>::traits.components == N);

template <class Sources>
concept has_tuple_size = requires { std::tuple_size<Sources>::value; };

/// A source for each target.
template <class Sources, class... Target>
concept tuple_for = (std::tuple_size<Sources>::value == sizeof...(Target)) &&
                    each_assignable<Sources, std::index_sequence_for<Target...>, Target...>;

/// What `tie` returns.
template <class... Target> class tied {
    /// The rule of a `right_side` for `=`. It takes a source for each target, or one formula for all.
    struct assignment {
        template <class Source>
        static constexpr bool accepts =
            tuple_for<Source, Target...> || (!has_tuple_size<Source> && spreads_over<Source, sizeof...(Target)>);

        template <class Source> static void assign(tied& all, const Source& source) {
            if constexpr (has_tuple_size<Source>)
                all.assign_each(source, std::index_sequence_for<Target...>{});
            else
                all = all.spread(source, [](const auto& /*target*/, auto own) { return own; });
        }
    };

    /// The rule for a compound assignment.
    template <const builtin& Row> struct update {
        template <class Source> static constexpr bool accepts = spreads_over<Source, sizeof...(Target)>;

        template <class Source> static void assign(tied& all, const Source& source) {
            all = all.spread(source, [](const auto& target, auto own) {
                return detail::apply<Row>(old_value(target), std::move(own));
            });
        }
    };

public:
    explicit tied(Target... targets) : targets_(std::move(targets)...) {}
    tied(const tied&) = default;
    ~tied() = default;

    /// Computes every source from the data as it is now, and stores each in its target. Targets of one shape
    /// share a pass. The right side is a tuple, or one formula whose components the targets get.
    /// Throws `size_mismatch`, `context_mismatch`, or `invalid_argument` for targets that overlap.
    tied& operator=(right_side<tied, assignment> sources) {
        sources.assign_to(*this);
        return *this;
    }

#define FUSEL_DETAIL_UPDATE(symbol, row)                                                                               \
    tied& operator symbol(right_side<tied, update<rows::row>> source) { /* NOLINT(*-macro-parentheses) */              \
        source.assign_to(*this);                                                                                       \
        return *this;                                                                                                  \
    }
    FUSEL_DETAIL_UPDATE(+=, plus)
    FUSEL_DETAIL_UPDATE(-=, minus)
    FUSEL_DETAIL_UPDATE(*=, times)
    FUSEL_DETAIL_UPDATE(/=, over)
#undef FUSEL_DETAIL_UPDATE

    /// `tie(a, b) = tie(b, a)`.
    template <class... Source> tied& operator=(const tied<Source...>& other) {
        *this = other.trees();
        return *this;
    }
    tied& operator=(const tied& other) { // NOLINT(*-self-assignment): the statement allows any overlap
        assign_each(other.targets_, std::index_sequence_for<Target...>{});
        return *this;
    }

    [[nodiscard]] const std::tuple<Target...>& trees() const { return targets_; }

private:
    std::tuple<Target...> targets_;

    template <class E, class Combine> [[nodiscard]] auto spread(const E& e, Combine combine) const {
        using leaf = one_component_leaf<tree_of<const E&>>;
        const auto whole = as_tree(e);
        return [&]<std::size_t... K>(std::index_sequence<K...>) {
            return std::tuple(combine(std::get<K>(targets_), make_terminal(leaf{whole, K}))...);
        }(std::index_sequence_for<Target...>{});
    }

    template <class Sources, std::size_t... K>
    void assign_each(const Sources& sources, std::index_sequence<K...> /*places*/) {
        run_all<K...>(std::tuple<>{}, borrow_tree(std::get<K>(sources))...);
    }

    template <std::size_t... K, class... Source> void run_all(std::tuple<> /*end of K*/, const Source&... sources) {
        statement s;
        (add_store(s, std::get<K>(targets_), sources), ...);
        s.run();
    }
};

template <class T>
concept tie_target = writable_expression<T> || requires(T x) { target_leaf_of(x); };

template <class T> auto target_tree(T&& target) {
    if constexpr (expression<T>)
        return as_tree(std::forward<T>(target));
    else
        return make_terminal(target_leaf_of(target));
}

} // namespace detail

/// Several targets of one statement: containers, views, scalars and elements `x[i]`. Assign a tuple to the result.
template <detail::tie_target... Target> [[nodiscard]] auto tie(Target&&... targets) {
    return detail::tied(detail::target_tree(std::forward<Target>(targets))...);
}

/// This overload beats `std::tie`, which the same call may find, and which would assign one target after another.
template <class... Target>
    requires(sizeof...(Target) > 0) && (detail::tie_target<Target&> && ...)
[[nodiscard]] auto tie(Target&... targets) {
    return detail::tied(detail::target_tree(targets)...);
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
