#pragma once

// The outputs of a statement may differ in shape, and a kernel runs over one. So the outputs are grouped by shape, and
// each group becomes a pass. The passes run one after another, yet all must read the arrays as they were before the
// statement. What a later pass reads of an earlier one's target is therefore copied first.

#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/plan/array_layout.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace fusel::detail {

/// Some neighbours among a graph's outputs.
struct output_range {
    std::size_t first, end;
};

/// The outputs of the statement that has output number `first`, from that on.
inline output_range statement_from(const array_graph& g, std::size_t first) {
    std::size_t end = first;
    while (end < g.outputs.size() && g.outputs[end].statement == g.outputs[first].statement) ++end;
    return {first, end};
}

inline bool has_elements(const array_graph& g, output_range outputs) {
    for (std::size_t k = outputs.first; k < outputs.end; ++k)
        if (shape_of_output(g, g.outputs[k].node).count() > 0) return true;
    return false;
}

/// The shape of the first of these outputs that is no single value; rank 0 if all are.
inline const shape& shape_of_pass(const array_graph& g, output_range outputs) {
    std::size_t k = outputs.first;
    while (k + 1 < outputs.end && shape_of_output(g, g.outputs[k].node).rank == 0) ++k;
    return shape_of_output(g, g.outputs[k].node);
}

/// A single value fits any pass, since it is computed in the epilogue.
inline bool fits_pass(const array_graph& g, node_id output, const shape& size) {
    const shape& own = shape_of_output(g, output);
    return own.rank == 0 || own == size;
}

/// The first pass among some outputs that `group_by_shape` has put in order.
inline output_range first_pass_of(const array_graph& g, output_range outputs) {
    const shape& size = shape_of_pass(g, outputs);
    std::size_t end = outputs.first;
    while (end < outputs.end && fits_pass(g, g.outputs[end].node, size)) ++end;
    return {outputs.first, end};
}

/// Whether writing one array may change another. A wrapped buffer may share memory with any array.
inline bool may_alias(std::span<const array_layout> arrays, std::size_t a, std::size_t b) {
    return a == b || arrays[a].wrapped || arrays[b].wrapped;
}

/// Rewrites the outputs of one statement that has several shapes.
class shape_grouping {
public:
    shape_grouping(array_graph& g, std::span<const array_layout> arrays) : g_(g), arrays_(arrays), walk_(g) {}

    FUSEL_DETAIL_COLD void group(output_range statement) {
        written_.clear();
        for (output_range rest = statement; rest.first < rest.end;) {
            move_fitting_outputs_forward(rest);
            const output_range pass = first_pass_of(g_, rest);
            for (std::size_t k = pass.first; k < pass.end; ++k)
                g_.outputs[k].node = protected_write(g_.outputs[k].node);
            for (std::size_t k = pass.first; k < pass.end; ++k)
                if (const std::size_t array = array_written_by(g_, g_.outputs[k].node); array != no_array)
                    written_.push_back(array);
            rest.first = pass.end;
        }
    }

private:
    array_graph& g_;
    std::span<const array_layout> arrays_;
    node_walk walk_;
    small_vector<std::size_t> written_; ///< the arrays that the earlier passes write

    FUSEL_DETAIL_COLD void move_fitting_outputs_forward(output_range outputs) {
        const shape size = shape_of_pass(g_, outputs);
        for (std::size_t k = outputs.first, end_of_fitting = k; k < outputs.end; ++k) {
            if (!fits_pass(g_, g_.outputs[k].node, size)) continue;
            for (std::size_t j = k; j > end_of_fitting; --j) std::swap(g_.outputs[j - 1], g_.outputs[j]);
            ++end_of_fitting;
        }
    }

    /// Whether a value reads what an earlier pass writes. A `copy` does not count: it is made before any pass runs.
    FUSEL_DETAIL_COLD bool would_be_stale(node_id value) {
        walk_.restart();
        walk_.reach(value);
        for (node_id id = walk_.next(); id != no_node; id = walk_.next()) {
            if (g_.nodes[id].kind != array_op::copy) walk_.reach_inputs(id);
            if (!names_array(g_.nodes[id].kind)) continue;
            for (const std::size_t array : written_)
                if (may_alias(arrays_, array, g_.array_of(id).array)) return true;
        }
        return false;
    }

    FUSEL_DETAIL_COLD node_id protected_value(node_id value, const shape& size) {
        if (!would_be_stale(value)) return value;
        return g_.copy(g_.broadcast(value, size));
    }

    /// The place, with its indices protected if it is a scatter.
    FUSEL_DETAIL_COLD node_id protected_place(node_id place) {
        array_node n = g_.nodes[place];
        if (!is_view(n.kind)) return place;
        n.in[0] = protected_place(n.in[0]);
        if (n.kind == array_op::gather) n.in[1] = protected_value(n.in[1], shape{g_.shape_of(place)});
        return g_.add_changed(n);
    }

    FUSEL_DETAIL_COLD node_id protected_write(node_id output) {
        if (written_.empty()) return output;
        array_node n = g_.nodes[output];
        n.in[1] = protected_value(n.in[1], shape{g_.shape_of(n.in[0])});
        n.in[0] = protected_place(n.in[0]);
        return g_.add_changed(n);
    }
};

/// Puts the outputs of each statement in the order of their passes.
inline void group_by_shape(array_graph& g, std::span<const array_layout> arrays) {
    for (std::size_t first = 0; first < g.outputs.size();) {
        const output_range statement = statement_from(g, first);
        if (first_pass_of(g, statement).end != statement.end) shape_grouping(g, arrays).group(statement);
        first = statement.end;
    }
}

} // namespace fusel::detail
