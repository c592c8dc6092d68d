#pragma once

// The graph of one kernel. It is a list of *values*, each of which names earlier ones as its inputs, and a list of
// *outputs*, which store values. A value is one number at one position of the kernel's pass. Indices are values too,
// so a view is arithmetic on positions, followed by a load.
//
// `y = a + shift(x, 1)` over floats is about this:
//
//     0  position                    3  clamp [2, extent]          output  store [5, 0] to access 2
//     1  load [0] from access 0      4  load [3] from access 1
//     2  affine [0, offset, step]    5  builtin add [1, 4]
//
// Offsets, extents and host scalars are `op::parameter` values, and arrays are numbered accesses. So one graph, and
// one kernel, serves all sizes and all arrays. What those numbers stand for is kept by the `pass`, in plan/pass.hpp.

#include <fusel/base/config.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/ir/builtin.hpp>
#include <fusel/ir/type.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace fusel::detail {

using value_id = std::uint32_t;
inline constexpr value_id no_value = ~value_id{0};

/// What a node does. Its inputs are in brackets; those after a semicolon may be absent.
enum class op : std::uint8_t {
    constant,   ///< the bits in `slot`
    parameter,  ///< the host value numbered `slot`
    input,      ///< the argument `slot` of a traced function
    position,   ///< the index along the axis `slot` of the pass
    affine,     ///< [index, offset, step]
    clamp,      ///< [index, extent]: the nearest index within the extent
    wrap,       ///< [index, extent]: the index modulo the extent
    reflect,    ///< [index, extent]: an index that is less than an extent outside, mirrored at the end's element
    symmetric,  ///< [index, extent]: as `reflect`, but mirrored just beyond the end's element
    sum,        ///< [index, index]
    quotient,   ///< [index, divisor]
    remainder,  ///< [index, divisor]
    check,      ///< [index, extent]: the index, or else 0 and a fault
    counter,    ///< the index of a loop; `slot` is its `loop_slot`
    inside,     ///< [index, extent]: whether the index is within the extent
    load,       ///< [; index] from access `slot`
    pointer,    ///< the whole of access `slot`
    own,        ///< as `pointer`, but only what the running part has of it
    convert,    ///< [value]
    builtin,    ///< [operands...] of the `builtin` in `definition`
    function,   ///< names the `function` in `definition`
    argument,   ///< [value; earlier arguments]
    call,       ///< [function; last argument]: the function's result number `slot`
    reduce,     ///< [element; extra, function] by the `reduction` in `definition`; known once all elements are in
    loop,       ///< as `reduce`, but over the `counter` that has its `slot`, and known at once
    product,    ///< [left, right]: the sum of their products along the last axis of the pass
    recurrence, ///< [step; last argument]: the state `slot` after this position. The arguments are starts, then inputs.
    store,      ///< [value; index, condition] to access `slot`
    add,        ///< as `store`, but adds atomically
    tally,      ///< [bin]: counts it among the counters of its work-group
    scan,       ///< [value, index; start] to access `slot`, by the `function` in `definition`; exclusive with a start
    segmented_scan, ///< [value, index, head]: an inclusive scan that starts anew at each head
    compact,     ///< [value, index, kept]: the kept values side by side; a `scan` beside it is compacted and segmented
                 ///< alike
    axis_result, ///< [`reduce` node] along one axis, to access `slot`
    result,      ///< [value; index] to access `slot`, once, in the epilogue
};

/// Whether it brings a linear index within an extent, and changes nothing in the interior.
constexpr bool is_boundary(op kind) {
    return kind == op::clamp || kind == op::wrap || kind == op::reflect || kind == op::symmetric;
}

/// Whether it is an output that runs once all elements are in.
constexpr bool is_epilogue_output(op kind) { return kind == op::axis_result || kind == op::result; }

/// Whether it writes to memory, and so belongs among a graph's outputs and not among its values.
constexpr bool is_output(op kind) {
    switch (kind) {
    case op::store:
    case op::add:
    case op::tally:
    case op::scan:
    case op::segmented_scan:
    case op::compact: return true;
    default: return is_epilogue_output(kind);
    }
}

/// Tells a loop by the number of loops around it, and its extent.
constexpr std::uint64_t loop_slot(std::size_t depth, std::size_t extent) { return extent << 8U | depth; }
constexpr std::size_t loop_depth(std::uint64_t slot) { return slot & 255U; }
constexpr std::size_t loop_extent(std::uint64_t slot) { return slot >> 8U; }

struct node {
    op kind;
    type of;
    std::uint16_t shares = 0; ///< one more than the slot of the access whose buffer argument this one uses, if any
    std::array<value_id, 3> in{no_value, no_value, no_value};
    std::uint64_t slot = 0;
    const void* definition = nullptr;

    bool operator==(const node&) const = default;

    template <class Definition> [[nodiscard]] const Definition& defined_by() const {
        return *static_cast<const Definition*>(definition);
    }
};

inline std::size_t hash_of(const node& n, std::size_t seed = 0) {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    const std::uint64_t head = std::uint64_t{static_cast<std::uint8_t>(n.kind)} << 8U | static_cast<std::uint8_t>(n.of);
    const std::uint64_t inputs = (std::uint64_t{n.in[0]} << 40U) ^ (std::uint64_t{n.in[1]} << 20U) ^ n.in[2];
    const std::uint64_t word = (head << 48U) + inputs + (n.slot + reinterpret_cast<std::uintptr_t>(n.definition)) * odd;
    const std::uint64_t mixed = (seed ^ word) * odd;
    return static_cast<std::size_t>(mixed ^ (mixed >> 32U));
}

/// Values in the order of their making, and the effects that use them. It holds no size, address or host value,
/// so it is also the key by which a statement finds its kernel.
struct graph {
    small_vector<node, 32> values;
    small_vector<node> outputs; ///< the nodes of which `is_output` holds

    bool operator==(const graph&) const = default;

    FUSEL_DETAIL_NOINLINE value_id add(const node& n) {
        values.push_back(n);
        return static_cast<value_id>(values.size() - 1);
    }

    value_id constant(type of, std::uint64_t bits) { return add({.kind = op::constant, .of = of, .slot = bits}); }

    value_id convert(value_id value, type to) {
        if (values[value].of == to) return value;
        return add({.kind = op::convert, .of = to, .in = {value, no_value, no_value}});
    }

    /// The row must be interned.
    value_id apply(const builtin& row, type result, value_id a, value_id b = no_value, value_id c = no_value) {
        return add({.kind = op::builtin, .of = result, .in = {a, b, c}, .definition = &row});
    }

    /// Whether an index is a linear function of the positions wherever no boundary is met.
    [[nodiscard]] FUSEL_DETAIL_NOINLINE bool is_linear(value_id index) const {
        const node& n = values[index];
        if (n.of != type::index) return false;
        switch (n.kind) {
        case op::constant:
        case op::parameter:
        case op::input:
        case op::position: return true;
        case op::affine: return is_linear(n.in[0]);
        case op::sum: return is_linear(n.in[0]) && is_linear(n.in[1]);
        default: return is_boundary(n.kind) && is_linear(n.in[0]);
        }
    }

    /// Whether a linear index is clamped or wrapped, as a shift's is, or is only asked whether it lies inside.
    [[nodiscard]] FUSEL_DETAIL_NOINLINE bool meets_boundaries() const {
        return std::any_of(values.begin(), values.end(), [&](const node& n) {
            return (is_boundary(n.kind) || n.kind == op::inside) && is_linear(n.in[0]);
        });
    }

    [[nodiscard]] FUSEL_DETAIL_NOINLINE bool has_output(op kind) const {
        return std::any_of(outputs.begin(), outputs.end(), [&](const node& n) { return n.kind == kind; });
    }

    [[nodiscard]] std::size_t hash() const {
        std::size_t seed = 0;
        for (const node& n : values) seed = hash_of(n, seed);
        for (const node& n : outputs) seed = hash_of(n, seed);
        return seed;
    }
};

} // namespace fusel::detail
