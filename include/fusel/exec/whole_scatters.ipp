#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/exec/whole_scatters.hpp>
#include <fusel/graph/places.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace fusel::detail {

/// The view that `target` is of its data, but of a new array with an `int64` for each element of that data.
inline node_id same_view_of_winners(statement& s, node_id target) {
    array_node n = s.nodes[target];
    const shape size = s.shape_of(target);
    if (n.kind == array_op::data) {
        const storage& winners = s.temporaries.emplace_back(make_line(*s.ctx, sizeof(std::int64_t), size.count()));
        return s.reshape(s.elements(winners, type::i64), size);
    }
    n.of = type::i64;
    n.in[0] = same_view_of_winners(s, n.in[0]);
    if (n.in[2] != no_node) n.in[2] = s.constant(type::i64, {type::i64}); // what a gather has beyond its ends
    return s.add_changed(n);
}

FUSEL_DETAIL_API void keep_scattered_elements_whole(statement& s, std::size_t first) {
    const node_id target = s.nodes[s.outputs[first].node].in[0];
    const shape size = s.shape_of(target);
    if (!is_scatter(s, target) || s.ctx == nullptr || size.count() < 2) return;
    const node_id position = s.position(no_axis, size), elected = same_view_of_winners(s, target);

    const auto stores = std::exchange(s.outputs, {{s.write(array_op::update, elected, position)}});
    s.run();
    s.outputs = stores;

    static constexpr builtin position_or_minus_one =
        named("position_or_minus_one",
              {"xx", operand_rule::common, result_rule::same, "${a} == ${b} ? ${a} : (${T})-1", "", ""});
    const node_id own_if_elected = s.apply(interned<position_or_minus_one>(), type::i64, position, elected);
    for (std::size_t k = first; k < s.outputs.size(); ++k) {
        const auto [place, value, no_mask] = s.nodes[s.outputs[k].node].in;
        const node_id drops_outside = s.constant(s.nodes[place].of, {type::i64});
        const node_id if_elected = s.gather(s.flatten(place), own_if_elected, 0, boundary_rule::clamp, drops_outside);
        s.outputs[k].node = s.write(array_op::update, if_elected, value);
    }
}

} // namespace fusel::detail
