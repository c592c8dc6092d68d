#pragma once

// The types of parameters and results, for functions that take arrays and are no templates.

#include <fusel/base/push_macros.inc>

#include <fusel/expr/erased.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/position.hpp>
#include <fusel/expr/views/indexing.hpp>
#include <fusel/fwd.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace fusel {
namespace detail {

template <class T, std::size_t Rank> inline constexpr bool is_tree<any_expression<T, Rank>> = true;
template <class T, std::size_t Rank> inline constexpr bool is_tree<array_ref<T, Rank>> = true;

/// What a `Holder` can be made from: an array of this rank that is no multivector. Another `Holder` is simply copied.
template <class E, class Holder, std::size_t Rank>
concept erasable = !std::same_as<std::remove_cvref_t<E>, Holder> && array_expression<E> && (rank_of<E> == Rank) &&
                   (tree_of<E>::traits.components == 0);

} // namespace detail

/// Holds any expression or container of this rank, with its elements converted to `T`. It computes nothing, and fuses
/// into a statement as what it holds would. Assigning to it makes it hold another expression, and writes no data.
template <class T, std::size_t Rank>
class any_expression : public detail::terminal<detail::erased_leaf<T, Rank, false>> {
    static_assert(computable<T> && Rank > 0 && Rank <= detail::max_rank,
                  "an any_expression has one to eight axes, and elements that expressions compute with");
    using base = detail::terminal<detail::erased_leaf<T, Rank, false>>;
    using base_expr = detail::terminal_expr<detail::erased_leaf<T, Rank, false>>;

public:
    /// Holds nothing, so using it throws `invalid_argument`.
    any_expression() : base(base_expr{}) {}

    template <detail::erasable<any_expression, Rank> E>
        requires detail::converts_to<value_t<E>, T>
    any_expression(const E& e) : base(base_expr{{detail::erase_type<T>(detail::as_tree(e))}}) {}

    any_expression(const any_expression& other) : base(other) {}
    ~any_expression() = default;

    any_expression& operator=(const any_expression& other) & { // NOLINT(*-self-assignment): its pointer allows it
        this->proto_expr_.child0 = other.proto_expr_.child0;
        return *this;
    }

    /// The context of its arrays, or the default one if it has none.
    [[nodiscard]] fusel::context context() const { return detail::context_for(*this); }
};

template <array_expression E> any_expression(const E&) -> any_expression<value_t<E>, rank_of<E>>;

/// Refers to any writable container or view of this rank and element type, and keeps its data alive. Like a view, it is
/// cheap to copy, and assigning to it writes the data.
template <class T, std::size_t Rank> class array_ref : public detail::terminal<detail::erased_leaf<T, Rank, true>> {
    static_assert(computable<T> && Rank > 0 && Rank <= detail::max_rank,
                  "an array_ref has one to eight axes, and elements that expressions compute with");
    using base = detail::terminal<detail::erased_leaf<T, Rank, true>>;
    using base_expr = detail::terminal_expr<detail::erased_leaf<T, Rank, true>>;

public:
    template <detail::erasable<array_ref, Rank> E>
        requires writable_expression<E> && std::same_as<value_t<E>, T>
    array_ref(E&& e) // NOLINT(*-forwarding-reference-overload): `erasable` leaves copies out
        : base(base_expr{{detail::erase_type<T>(detail::as_tree(std::forward<E>(e)))}}) {}

    array_ref(const array_ref&) = default;
    array_ref(array_ref&&) noexcept = default;
    ~array_ref() = default;

    // Its own assignments would take what converts to an `array_ref`, and so compete with those of a view.
    array_ref& operator=(const array_ref&)
        requires false
    = delete;
    using base::operator=;

    /// The context of its data, or the default one if that has none.
    [[nodiscard]] fusel::context context() const { return detail::context_for(*this); }
};

template <writable_expression E> array_ref(E&&) -> array_ref<value_t<E>, rank_of<E>>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
