#pragma once

// Which statements may be deferred in a window. To *wait* here is to be deferred. The host does not wait.

#include <fusel/exec/context_devices.hpp>
#include <fusel/exec/statement_key.hpp>
#include <fusel/plan/make_plan.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace fusel::detail {

/// Whether each position reads only its own elements, and nothing goes to the host.
inline bool works_element_by_element(const statement& s) {
    for (const array_node& n : s.nodes) {
        const op_class group = row_of(n.kind).group;
        const bool reads_whole_array =
            n.kind == array_op::pointer || row_of(n.kind).inputs[0] == input_use::from_memory;
        const bool is_tensor = n.kind == array_op::reshape && s.nodes[n.in[0]].kind == array_op::data;
        const bool moves_elements = group == op_class::costly || (group == op_class::view && !is_tensor);
        if (reads_whole_array || moves_elements || n.kind == array_op::to_host) return false;
    }

    return true;
}

/// Whether all of a statement's data has one shape, and is laid out and divided among the parts alike.
inline bool has_one_layout(const statement& s) {
    node_id first = no_node;
    for (node_id id = 0; id < s.nodes.size(); ++id) {
        if (s.nodes[id].kind != array_op::data) continue;
        if (first == no_node) first = id;
        const auto own = s.attributes<data_attributes>(id), others = s.attributes<data_attributes>(first);
        const storage &own_array = *s.arrays[own.source.array], &other_array = *s.arrays[others.source.array];
        const bool has_same_shape = s.shape_of(id).rank > 0 && s.shape_of(id) == s.shape_of(first);
        const bool has_own_type = own.element_bytes == own_array.element_bytes;
        if (!has_same_shape || !has_own_type || own.steps != others.steps || own_array.offsets != other_array.offsets)
            return false;
    }
    return true;
}

/// Whether each part works only on its own elements, so that no process has to talk to another.
inline bool needs_no_exchange(const statement& s) { return works_element_by_element(s) && has_one_layout(s); }

/// A wrapped buffer may share memory with any other, and its owner may use it at any time.
inline bool has_ordinary_arrays(const statement& s) {
    for (const storage* data : s.arrays) {
        if (data->wrapped || data->flags != 0) return false;
        for (const counted_ptr<block>& held : data->blocks)
            if (held && held->is_lost) return false;
    }
    return s.guests.empty();
}

/// Whether two arrays of a statement share blocks, as fusel's own algorithms sometimes make them do.
inline bool has_shared_blocks(const statement& s) {
    for (std::size_t j = 0; j < s.arrays.size(); ++j)
        for (std::size_t k = 0; k < j && s.arrays[j]->size() > 0; ++k)
            for (std::size_t d = 0; d < s.arrays[k]->blocks.size(); ++d)
                if (s.arrays[j]->blocks[d] && s.arrays[j]->blocks[d].get() == s.arrays[k]->blocks[d].get()) return true;
    return false;
}

/// What such a sort gives depends on where its keys lie, and a window may put another array in their place.
inline bool sorts_each_part(const statement& s) {
    if (s.ctx->size() <= 1) return false;
    for (node_id id = 0; id < s.nodes.size(); ++id) {
        const bool is_sort = s.nodes[id].kind == array_op::sort || s.nodes[id].kind == array_op::merge;
        if (is_sort && s.attributes<sort_attributes>(id).by_parts) return true;
    }
    return false;
}

/// Whether a statement may be deferred. If not, it runs at once, after the windows that hold its arrays.
inline bool can_be_deferred(const statement& s) {
    if (s.ctx->checks_statements) return false;
    for (const array_output& output : s.outputs) {
        const array_op kind = s.nodes[output.node].kind;
        if (kind == array_op::compact || kind == array_op::custom || is_done_by_driver(kind)) return false;
    }

    // Only the planner refuses a gather from nothing, and the error must come at once.
    for (const array_node& n : s.nodes)
        if (n.kind == array_op::gather && s.shape_of(n.in[0]).count() == 0) return false;

    // Any one process may have to run its window early, for a call that the others do not make.
    if (s.ctx->network && !needs_no_exchange(s)) return false;
    return has_ordinary_arrays(s) && !has_shared_blocks(s) && !sorts_each_part(s);
}

/// Whether the window must run straight after the statement: the host needs a result, or a user has one of its buffers.
inline bool ends_window(const statement& s) {
    for (const array_output& output : s.outputs)
        if (s.nodes[output.node].kind == array_op::to_host) return true;
    for (const storage* data : s.arrays)
        for (const counted_ptr<block>& held : data->blocks)
            if (held && held->is_exposed()) return true;
    return false;
}

inline bool writes_an_array_twice(const statement& s) {
    for (std::size_t j = 0; j < s.outputs.size(); ++j) {
        const std::size_t array = array_written_by(s, s.outputs[j].node);
        if (array == no_array) continue;
        for (std::size_t k = 0; k < j; ++k)
            if (array_written_by(s, s.outputs[k].node) == array) return true;
    }
    return false;
}

/// Throws `invalid_argument` if a statement's targets overlap. Only the planner can tell, so the statement is planned
/// by itself, and nothing is built. `checked` remembers the statements that have passed.
inline void check_targets_now(statement& s, plan_cache& checked) {
    if (!writes_an_array_twice(s)) return;
    statement_key key(s);
    const std::span<const std::uint64_t> words = key.words();
    const std::uint64_t hash = plan_cache::hash_of(words);
    if (checked.find(words, hash)) return;

    const auto copy = std::make_unique<array_graph>(s); // planning may change it
    context_devices devices(*s.ctx);
    make_plan(*copy, s.rules, key.layouts(), devices);
    checked.add(plan_cache::handle(new cached_plan{{}, {}, {words.data(), words.data() + words.size()}}), hash);
}

} // namespace fusel::detail
