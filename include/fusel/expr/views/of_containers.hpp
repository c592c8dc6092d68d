#pragma once

// How a view takes a container without taking over a function of the user's that has the same name.
//
// A call such as `reverse(x)` finds fusel's function through its argument. For a container that is not const, a
// parameter `E&&` is a better match than the `const vector<double>&` of the user's own `reverse`, and would silently
// win. A function that only reads therefore takes `const E&`, which ties, and a tie goes to the user's function.
//
// A view must know whether its container is const. So it takes expressions as `E&&`, and containers through their base
// class `container_base`. A conversion to a base is a worse match than any parameter that names the container.

#include <fusel/expr/host_scalar.hpp>

#include <type_traits>
#include <utility>

namespace fusel::detail {

/// An array that is no container.
template <class E>
concept view_source = array_expression<E> && !container<E>;

/// All of a container, as a view that is writable unless the container is const.
template <class Container> auto whole_view(container_base<Container>& x) { return as_tree(static_cast<Container&>(x)); }

template <class Container>
auto whole_view(const container_base<Container>& x)
    -> std::add_const_t<decltype(as_tree(std::declval<const Container&>()))> {
    return as_tree(static_cast<const Container&>(x));
}

} // namespace fusel::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and qualifiers
#define FUSEL_DETAIL_VIEW_OF(name, qualifier, reference)                                                               \
    template <class Container, class... A>                                                                             \
        requires requires(qualifier detail::container_base<Container>& x, const A&... rest) {                          \
            fusel::name(detail::whole_view(x), rest...);                                                               \
        }                                                                                                              \
    [[nodiscard]] auto name(qualifier detail::container_base<Container> reference x, const A&... rest) {               \
        return fusel::name(detail::whole_view(x), rest...);                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

/// Lets the view of this name, which is defined above for a `view_source`, take containers too.
#define FUSEL_DETAIL_VIEW_OF_CONTAINERS(name)                                                                          \
    FUSEL_DETAIL_VIEW_OF(name, , &) FUSEL_DETAIL_VIEW_OF(name, , &&) FUSEL_DETAIL_VIEW_OF(name, const, &)
