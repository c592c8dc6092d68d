#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/axis_plan.hpp>
#include <fusel/graph/host_number.hpp>
#include <fusel/ir/interned.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

using node_id = std::uint32_t;
inline constexpr node_id no_node = ~node_id{0};

/// What a whole array is. Its inputs are in brackets, those after a semicolon may be absent, and its numbers are in
/// braces.
enum class array_op : std::uint8_t {
    data,           ///< array `word`: {bytes of an element, offset, a step for each axis}
    pointer,        ///< the whole of array `word`, for a function
    address,        ///< [source]: the same for any array of one axis, which is stored if it must be
    scalar,         ///< the host value numbered `word`
    constant,       ///< the bits in `word`
    input,          ///< argument `word` of a traced function
    position,       ///< the index along axis `word`, or row by row for `no_axis`
    convert,        ///< [value]
    builtin,        ///< [operands...] of the `builtin` in `word`
    argument,       ///< [value; earlier arguments]
    call,           ///< [; last argument] of the `function` in `word`: {which result}
    view,           ///< [source]: {driver, offset, step} for each axis of the source
    reshape,        ///< [source]
    shift,          ///< [source; what lies outside], by the `boundary_rule` in `word`: {a distance for each axis}
    gather,         ///< [source, indices; what lies outside], likewise: {the axis}
    search,         ///< [sorted, sought]; `word` says whether equal elements count
    reduce,         ///< [source; start] by the `reduction` in `word`: {the user's `function`, `no_axis`}
    axis_reduce,    ///< the same with {the user's `function`, axis}
    list,           ///< [last argument]: single values, side by side
    histogram,      ///< [bins]: how often each occurs
    product,        ///< [matrices, matrices]; `word` says whether a library offers: {the `reduction` that adds}
    sparse_product, ///< [vector or flat matrix, values] by the pattern whose serial number is `word`: {its place in
                    ///< `patterns`, arrays...}
    filter,         ///< [padded source, weights]: the sum of their products, wherever the weights fit
    transform,      ///< [source]: {axis, whether it is the inverse}
};
inline constexpr std::size_t array_op_count = static_cast<std::size_t>(array_op::transform) + 1;

/// Whether a node costs more than a few operations an element, and so is computed only once in a statement.
constexpr bool is_costly(array_op kind) {
    using enum array_op;
    return kind == reduce || kind == axis_reduce || kind == list || kind == histogram || kind == product ||
           kind == sparse_product || kind == filter || kind == transform;
}

/// It has no padding, so that its bytes can go into a key.
struct array_node {
    array_op kind;
    type of;
    std::uint16_t number_count = 0;
    std::uint32_t shape_id = 0; ///< 0 has rank 0
    std::array<node_id, 3> in{no_node, no_node, no_node};
    std::uint32_t first_number = 0;
    std::uint64_t word = 0;

    template <class Definition> [[nodiscard]] const Definition& defined_by() const {
        return *from_word<Definition>(word);
    }

    /// Only what is interned has its address in a graph.
    static std::uint64_t word_of(const void* interned) { return reinterpret_cast<std::uintptr_t>(interned); }
    template <class Definition> static const Definition* from_word(std::uint64_t word) {
        return reinterpret_cast<const Definition*>(static_cast<std::uintptr_t>(word)); // NOLINT(*-int-to-ptr)
    }
};

/// What a statement does with a value.
enum class output_op : std::uint32_t { // NOLINT(*-enum-size): an output is hashed as words, and has no padding
    store,                             ///< without a target, for the host
    add,                               ///< atomically
    scan,                              ///< by the `function` in `word`; exclusive if `extra` is a start
    segmented_scan,                    ///< the same, starting anew wherever `extra` is true
    compact,                           ///< keeps the elements where `extra` is true
    sort,  ///< sorts each part of the target, and of `value` with it, by the `function` in `word`
    merge, ///< merges the sorted runs of the parts
};

struct array_output {
    output_op kind;
    node_id target, value, extra = no_node;
    std::uint64_t word = 0;
};

/// A reduction, apart from its elements.
struct reduction_details {
    const reduction* kind;
    const char* refuses_nothing = nullptr; ///< its name, if no elements are an error
    const function* combine = nullptr;
};

struct sparse_structure;

/// The whole arrays of one statement, as plain data on the stack. Equal nodes are made once, and each is checked as it
/// is made. All but `scalars` and `patterns` is the key by which the statement finds its plan.
class array_graph {
public:
    struct host_scalar {
        element_bits bits;
        std::uint64_t serial; ///< the same for all copies of one scalar in a tree
        node_id node;
    };

    small_vector<array_node, 512> nodes;
    small_vector<std::int64_t, 512> numbers;
    small_vector<shape, 24> shapes;
    small_vector<array_output, 32> outputs;
    small_vector<std::int64_t, 8> settings; ///< of the outputs
    small_vector<host_scalar, 128> scalars;
    small_vector<const sparse_structure*, 8> patterns;
    shape size; ///< that the outputs agree on

    /// Set if the graph is a traced function's. It then makes the node of each host value.
    node_id (*trace_number)(type to, const host_number& value) = nullptr;

    /// Set when a host value or a constant is added in single precision, whose range does not hold it.
    bool has_lost_range = false;

    array_graph();

    [[nodiscard]] const shape& shape_of(node_id id) const { return shapes[nodes[id].shape_id]; }
    /// The shape of an expression that must have one. Throws `invalid_argument`.
    [[nodiscard]] shape sized(node_id id) const;
    [[nodiscard]] const std::int64_t* numbers_of(node_id id) const { return numbers.begin() + nodes[id].first_number; }

    /// Adds a node of this shape, unless there is an equal one.
    node_id add(array_node n, const shape& extents, const std::int64_t* its_numbers = nullptr, std::size_t count = 0);
    /// The same with the shape that its inputs agree on. Throws `size_mismatch`.
    node_id add_elementwise(array_node n, const std::int64_t* its_numbers = nullptr, std::size_t count = 0);

    node_id scalar(type to, const host_number& value, std::uint64_t serial);
    node_id constant(type to, const host_number& value);
    node_id convert(node_id value, type to);
    node_id apply(const builtin* row, type result, node_id a, node_id b = no_node, node_id c = no_node);
    node_id argument(node_id value, node_id earlier);
    node_id call(const function* callee, std::size_t result, type of, node_id last_argument);
    node_id position(std::size_t axis, const shape& extents);

    node_id view(node_id source, const axis_plan& plan);
    node_id reshape(node_id source, const shape& extents);
    node_id flatten(node_id source);

    /// One scalar of each aggregate element of some data, or of a view of data.
    node_id scalar_within(node_id whole, const scalar_place& place);

    node_id shift(node_id source, const std::int64_t* distances, boundary_rule rule, node_id outside);
    /// The same with extents of its own. What lies `outside` may then be an array of those.
    node_id shift(node_id source, const std::int64_t* distances, boundary_rule rule, node_id outside,
                  const shape& extents);
    /// A source of one axis takes indices of any shape. Any other has their rank, and their extents but along the axis.
    node_id gather(node_id source, node_id indices, std::size_t axis, boundary_rule rule, node_id outside);

    /// Over the axes whose bits are set; with `keep`, they stay, and stretch.
    node_id reduce(node_id source, type result, const reduction_details& details, node_id start, std::size_t axes,
                   bool keep);

    /// Throws `size_mismatch` unless the value fits the target, and both fit the other outputs.
    void add_output(array_output output);

private:
    /// The nodes that have one first input form a list, which is all that `add` has to search.
    struct links {
        node_id newest_user, next_sibling;
    };
    small_vector<links, 512> links_;
    node_id newest_leaf_ = no_node;

    std::uint32_t shape_id(const shape& extents);
    node_id find_or_add(array_node n, const std::int64_t* its_numbers, std::size_t count);
    [[nodiscard]] bool computes_same(node_id a, node_id b) const;
    node_id reduce_run(node_id source, array_node n, const function* combine, std::size_t first, std::size_t count);
};

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/graph/array_graph.ipp>
#endif
