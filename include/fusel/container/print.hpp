#pragma once

#include <fusel/container/copy.hpp>
#include <fusel/expr/fixed_array.hpp>

#include <ostream>
#include <vector>

namespace fusel {

/// Prints the elements as `{1, 2, 3}`, with one more level of braces for each further axis. Waits.
template <array_expression E>
    requires detail::device_range<E>
std::ostream& operator<<(std::ostream& out, const E& e) {
    const std::vector<value_t<E>> values = fusel::to_host(fusel::flatten(e));
    const detail::shape size = detail::shape_of(detail::borrow_tree(e));
    const std::streamsize width = out.width(0);
    std::size_t next = 0;
    const auto print = [&](const auto& self, std::size_t axis) -> void {
        out << '{';
        for (std::size_t i = 0; i < size.extents[axis]; ++i) {
            out << (i > 0 ? ", " : "");
            if (axis + 1 < size.rank) {
                self(self, axis + 1);
                continue;
            }
            out.width(width);
            if constexpr (detail::opencl_vector<value_t<E>>)
                out << typename detail::aggregate_traits<value_t<E>>::template with<detail::lane_of<value_t<E>>>(
                    values[next++]);
            else if constexpr (std::same_as<value_t<E>, bool> || aggregate_element<value_t<E>>)
                out << values[next++];
            else
                out << +values[next++]; // a char is a number here
        }
        out << '}';
    };
    print(print, 0);
    return out;
}

} // namespace fusel
