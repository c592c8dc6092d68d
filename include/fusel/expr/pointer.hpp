#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/position.hpp>
#include <fusel/expr/traced.hpp>
#include <fusel/expr/views/reshape.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel {

namespace detail {

node_id add_address(statement& s, node_id source);

/// `c` is the number of elements. A bad index has become 0, which an empty array does not have.
inline constexpr builtin element_at = named("element_at", faulting("xii", "${c} > 0 ? ${a}[${b}] : (${R})0"));

template <class I>
concept symbolic_index = scalar_operand<I> && std::integral<value_t<I>>;

} // namespace detail

/// What a traced function gets for `pointer(e)`. A bad index touches no memory, and raises `out_of_range` from the next
/// call that waits.
template <computable T, std::size_t Rank, bool Interleaved = false> class symbolic_pointer {
    using index = symbolic<detail::position_t<T>>;

public:
    using value_type = T;
    using parameter = symbolic_pointer;
    static constexpr detail::properties traits{.symbolic = true};

    explicit symbolic_pointer(detail::trace& t) : serial_(t.serial) {
        for (std::size_t k = 0; k < addresses_.size(); ++k) addresses_[k] = t.add_input(detail::scalars_of<T>[k].of);
        for (auto& extent : extents_) extent = detail::traced_parameter<detail::position_t<T>>::add_to(t);
    }

    // NOLINTBEGIN(*-const-return-type): const refuses an assignment, which nothing would see

    /// Element `j`, counted row by row.
    template <detail::symbolic_index I> [[nodiscard]] const symbolic_t<T> operator[](const I& j) const {
        return read(checked(j, size()));
    }

    /// The element that has an index along each axis.
    template <detail::symbolic_index... I>
        requires(sizeof...(I) == Rank)
    [[nodiscard]] const symbolic_t<T> operator()(const I&... indices) const {
        index place;
        std::size_t k = 0;
        ((place = place * extents_[k] + checked(indices, extents_[k]), ++k), ...);
        return read(place);
    }

    // NOLINTEND(*-const-return-type)

    [[nodiscard]] index size() const {
        index count = extents_[0];
        for (std::size_t k = 1; k < Rank; ++k) count *= extents_[k];
        return count;
    }

    /// A negative axis counts from the end. Throws `out_of_range`.
    template <std::convertible_to<std::int64_t> K> [[nodiscard]] index extent(const K& k) const {
        return extents_[detail::resolve_axis(static_cast<std::int64_t>(k), Rank)];
    }

    /// As the argument of another traced function.
    detail::node_id add_to(detail::statement& s, detail::node_id last) const {
        for (const detail::node_id address : addresses_)
            last = s.argument(detail::trace::use(s, serial_, address), last);
        for (const auto& extent : extents_) last = s.argument(leaf_of(extent).lower(s), last);
        return last;
    }

    friend symbolic_pointer traced_argument(const symbolic_pointer& p) { return p; }

private:
    std::array<detail::node_id, detail::scalar_count<T>> addresses_{}; // of one array, if `Interleaved`
    std::uint64_t serial_;
    std::array<index, Rank> extents_;

    static index checked(const index& i, const index& extent) {
        if (detail::trace::current().runs_within(leaf_of(i), leaf_of(extent))) return i;
        return detail::apply<detail::checked_index>(i, extent);
    }

    [[nodiscard]] symbolic_t<T> read(const index& place) const {
        using namespace detail;
        trace& t = trace::current();
        const node_id count = leaf_of(size()).lower(t.body());
        return make_symbols<T>(t, [&](type of, std::size_t k) {
            const index within =
                Interleaved ? index(place * (sizeof(T) / size_of(of)) + scalars_of<T>[k].offset / size_of(of)) : place;
            return t.body().apply(interned<element_at>(), of, trace::use(t.body(), serial_, addresses_[k]),
                                  leaf_of(within).lower(t.body()), count);
        });
    }
};

namespace detail {

template <class T, std::size_t Rank, bool Interleaved> struct traced_parameter<symbolic_pointer<T, Rank, Interleaved>> {
    using input = symbolic_pointer<T, Rank, Interleaved>;
    using value_type = T;

    static input add_to(trace& t) { return input(t); }
};

/// What `pointer` gives for any array but a vector.
template <class Source> struct array_pointer {
    using value_type = typename Source::value_type;
    static constexpr bool interleaved =
        aggregate_element<value_type> && std::same_as<Source, terminal<data_leaf<value_type>>>;
    using parameter = symbolic_pointer<value_type, Source::traits.rank, interleaved>;
    static constexpr properties traits{};

    Source source;

    node_id add_to(statement& s, node_id last) const {
        const auto scalars = lower_scalars<value_type>(source, s);
        const shape size = s.sized(scalars[0]);
        for (const node_id elements : scalars) {
            if constexpr (interleaved)
                last = s.argument(s.pointer(leaf_in(source).source->current(), s.nodes[elements].of), last);
            else
                last = s.argument(add_address(s, s.flatten(elements)), last);
        }
        for (std::size_t k = 0; k < size.rank; ++k)
            last = s.argument(s.scalar(type::i64, {type::u64, size.extents[k]}, 0), last);
        return last;
    }

    friend array_pointer traced_argument(const array_pointer& p) { return p; }
};

template <class T> array_pointer<terminal<data_leaf<T>>> traced_argument(const pointer_argument<T>& p) {
    return {make_terminal(data_leaf<T>{p.source})};
}

} // namespace detail

/// Hands a traced function a whole array, to read at will. A formula is computed first, and each device gets a copy.
template <array_expression E>
    requires(detail::tree_of<E>::traits.components == 0) && (!requires(const E& x) { x.template reinterpret<char>(); })
[[nodiscard]] detail::array_pointer<detail::tree_of<const E&>> pointer(const E& e) {
    return {detail::as_tree(e)};
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/expr/pointer.ipp>
#endif

#include <fusel/base/pop_macros.inc>
