#pragma once

// A statement that runs at once must come after the deferred ones that write what it reads, or use what it writes. This
// file finds how it uses each array, and has those windows run; see `runtime/windows.hpp`.

#include <fusel/exec/statement_class.hpp>
#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/runtime/block.hpp>

#include <cstddef>

namespace fusel::detail {

inline bool overwrites_its_array(const statement& s, node_id output) {
    const array_node& write = s.nodes[output];
    const storage& data = *s.arrays[array_written_by(s, output)];
    if (write.kind == array_op::fill) return s.shape_of(write.in[0]).count() == data.size();
    return write.kind == array_op::update && is_whole_array(s, write.in[0], data.bytes(), data.grid);
}

/// How a statement uses each of its arrays.
FUSEL_DETAIL_COLD inline small_vector<data_use> uses_of_arrays(const statement& s) {
    small_vector<data_use> uses(s.arrays.size(), data_use::read);
    node_walk read(s);
    for (const array_output& output : s.outputs) {
        read.reach_inputs(output.node);
        if (const std::size_t array = array_written_by(s, output.node); array != no_array)
            uses[array] = overwrites_its_array(s, output.node) ? data_use::overwrite : data_use::change;
    }
    for (node_id id = read.next_needed(); id != no_node; id = read.next_needed())
        if (names_array(s.nodes[id].kind) && uses[s.array_of(id).array] == data_use::overwrite)
            uses[s.array_of(id).array] = data_use::change;
    return uses;
}

FUSEL_DETAIL_COLD inline void make_each_array_current(const statement& s) {
    const small_vector<data_use> uses = uses_of_arrays(s);
    for (std::size_t k = 0; k < s.arrays.size(); ++k)
        for (const counted_ptr<block>& held : s.arrays[k]->blocks)
            if (held) held->make_current(uses[k]);
}

/// Runs the windows that must come before a statement.
inline void make_arrays_current(const statement& s) {
    bool are_current = true;
    for (const storage* data : s.arrays)
        for (const counted_ptr<block>& held : data->blocks) are_current = are_current && (!held || held->is_current());
    if (!are_current) make_each_array_current(s);
}

} // namespace fusel::detail
