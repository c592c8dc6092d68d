#pragma once

// What makes a repeated trace cheap.
//
// A function is traced at each use, and nearly always does what it did before. So a trace leaves a *tape*: the list of
// its operations, each with the node that it gave. The next trace of the function *replays* the tape. It compares each
// operation with the next on the tape, takes the node's number from there, and builds no graph. If all match, the
// function is the one that the tape made. At the first difference, the trace copies the nodes so far from the tape's
// graph, and goes on building as usual.
//
// A tape has only built-ins and conversions of single symbols and real host numbers. A trace that does anything else,
// such as a loop, leaves none. The values of the host numbers are not on it, since `number_tracker` compares those.

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/array_graph.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// It fills one word.
struct operation_types {
    std::array<type, 3> operands{};
    type result{};
    std::uint32_t may_widen = 0; ///< 1 under that `precision_rule`
};

/// All that the nodes of one operation depend on, but for the values of its host numbers.
struct taped_operation {
    static constexpr node_id host_operand = no_node - 1;

    const builtin* row = nullptr; ///< null for a conversion
    std::array<node_id, 3> operands{no_node, no_node, no_node};
    operation_types types{};

    /// This is the inner loop of a replay, so it compares whole words.
    friend bool operator==(const taped_operation& a, const taped_operation& b) {
        return a.row == b.row && a.operands[0] == b.operands[0] && a.operands[1] == b.operands[1] &&
               a.operands[2] == b.operands[2] &&
               std::bit_cast<std::uint64_t>(a.types) == std::bit_cast<std::uint64_t>(b.types);
    }
};

struct tape_step {
    taped_operation operation;
    node_id result;
    std::uint32_t node_count; ///< of the graph, after the operation
};

/// It never changes, so threads share it.
struct trace_tape {
    small_vector<tape_step, 1> steps;
    array_graph graph;
    std::size_t first_node_count; ///< of the graph before the first step. Those nodes make the parameters.
    const function* made;
};

} // namespace fusel::detail
