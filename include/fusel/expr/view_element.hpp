#pragma once

#include <fusel/expr/assign.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// A real number that can be a base class.
template <class T> struct boxed {
    T value;

    boxed(T x) : value(x) {}
    operator T&() & { return value; }
    operator const T&() const& { return value; }
};

/// What `view[i]` gives for a view that can be written: the element's value. Assigning to the temporary writes the
/// element; a named copy is only a number.
template <class Tree>
class view_element : public std::conditional_t<complex_element<typename Tree::value_type>, typename Tree::value_type,
                                               boxed<typename Tree::value_type>>,
                     public proxy_base<typename Tree::value_type> {
    using number = typename Tree::value_type;
    using base = std::conditional_t<complex_element<number>, number, boxed<number>>;

public:
    view_element(const Tree& view, std::size_t i)
        : base(tree_operations<Tree>::element(view, i)), view_(view), index_(i) {}
    template <would_narrow<number> Other> view_element(Other /*number*/) { refuse_proxy_from<Other>(); }
    view_element(const view_element&) = default;
    ~view_element() = default;

    // NOLINTBEGIN(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment): it is a proxy
    view_element& operator=(const number& x) & {
        static_cast<base&>(*this) = x;
        return *this;
    }
    view_element& operator=(const view_element& other) & { return *this = other.get(); }

    number operator=(const number& x) && {
        statement s;
        const node_id one = s.view(lower(view_, s), {shape::line(1), {{{0, {static_cast<std::int64_t>(index_), 1}}}}});
        s.store(one, lower(as_tree(x), s, type_of<number>));
        s.run();
        return x;
    }
    number operator=(const view_element& other) && { return std::move(*this) = other.get(); }
    // NOLINTEND(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment)

#define FUSEL_DETAIL_UPDATE(assignment)                                                                                \
    template <class U>                                                                                                 \
        requires requires(number& x, const U& y) { x assignment y; }                                                   \
    number operator assignment(const U& y)&& {                                                                         \
        number x = get();                                                                                              \
        return std::move(*this) = (x assignment y);                                                                    \
    }                                                                                                                  \
    template <class U>                                                                                                 \
        requires requires(number& x, const U& y) { x assignment y; }                                                   \
    view_element& operator assignment(const U & y)& {                                                                  \
        number x = get();                                                                                              \
        return *this = (x assignment y);                                                                               \
    }
    FUSEL_DETAIL_EACH_COMPOUND(FUSEL_DETAIL_UPDATE)
#undef FUSEL_DETAIL_UPDATE

    /// In an expression it is a host scalar.
    friend host_leaf<number> leaf_of(const view_element& x) { return {{x.get()}}; }

private:
    Tree view_;
    std::size_t index_;

    [[nodiscard]] number get() const { return *this; }
};

} // namespace fusel::detail
