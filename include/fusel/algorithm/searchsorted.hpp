#pragma once

#include <fusel/container/vector.hpp>
#include <fusel/expr/operators.hpp>

#include <cstdint>
#include <string_view>

namespace fusel {
namespace detail {

inline constexpr std::string_view binary_search_skeleton = R"(long low = 0;
    for (long high = n; low < high;) {
        const long middle = (low + high) >> 1;
        const ${T} seen = sorted[middle];
        if (seen < x || (x != x && seen == seen)) low = middle + 1;
        else high = middle;
    }
    return low;)";

inline const function& binary_search(type stored, type compared) {
    return *intern_once(static_cast<std::uint64_t>(stored) << 8U | static_cast<std::uint64_t>(compared), [&] {
        return function{.name = "searchsorted",
                        .result = type::i64,
                        .parameters = {{stored, true, "sorted"}, {type::i64, false, "n"}, {compared, false, "x"}},
                        .body = fill_holes(binary_search_skeleton, {{"T", type_name(compared)}})};
    });
}

template <class Sorted, class Sought> struct search_leaf {
    using value_type = std::int64_t;
    using stored = typename Sorted::value_type;
    using compared = typename typing<rows::less, typed_of<Sorted>, typed_of<Sought>>::shared;
    static constexpr properties traits = Sought::traits | properties{};

    Sorted sorted;
    Sought sought;
    std::uint64_t serial = take_serials(1);

    void measure(extent& known) const {
        shape_within(sorted, known);
        detail::measure(sought, known);
    }

    value_id record(statement& s, frame f) const {
        const auto n = static_cast<std::int64_t>(shape_of(sorted).count());
        if (n == 0) return s.code.constant(type::i64, 0);
        const storage* table = whole_storage<stored>(sorted);
        if (table == nullptr) table = &s.once(serial, [&] { return materialize<stored>(sorted); });
        return add_call(s.code, binary_search(type_of<stored>, type_of<compared>),
                        {s.read(op::pointer, *table, type_of<stored>, no_map, f.in_epilogue()),
                         s.add_parameter(type::i64, &n, serial), detail::record<compared>(sought, s, f)},
                        type::i64);
    }
};

} // namespace detail

/// For each element of `e`, how many elements of `sorted` are less, as an expression of `std::int64_t`. `sorted` rises,
/// with NaN last. On several devices, each gets a copy of it.
template <vector_expression Sorted, operand E>
    requires detail::real_expression<Sorted> && (!complex_element<value_t<E>>)
[[nodiscard]] auto searchsorted(Sorted&& sorted, E&& e) {
    return detail::make_terminal(detail::search_leaf<detail::tree_of<Sorted>, detail::tree_of<E>>{
        detail::as_tree(std::forward<Sorted>(sorted)), detail::as_tree(std::forward<E>(e))});
}

} // namespace fusel
