#pragma once

// The graph of values: what a statement, or a window of statements, computes.
//
// A node stands for a whole array. It has a kind from `operations.hpp`, an element type, a shape, up to three inputs,
// and the attributes of its kind. Nodes are numbered in the order of their making, so each comes after its inputs, and
// a pass over the graph is a plain loop. No node is ever changed or removed, and equal nodes are made only once.
//
// The *outputs* are the nodes that write to an array or give the host a result. A node that no output needs is ignored.
// All outputs of one statement read the arrays as they were before any of them has written.
//
// The graph knows its arrays and host scalars only by their numbers. So it holds no address and no host value, and can
// be the key by which a statement finds its plan.

#include <fusel/base/equal_pairs.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/graph/axis_plan.hpp>
#include <fusel/graph/host_number.hpp>
#include <fusel/graph/operations.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace fusel::detail {

using node_id = std::uint32_t;
inline constexpr node_id no_node = ~node_id{0};

/// It has no padding, so that its bytes can go into a key.
struct array_node {
    array_op kind;
    type of;
    std::uint16_t more_word_count = 0; ///< the attributes' words after the first, up to the last that is not 0
    std::uint32_t shape_id = 0;        ///< 0 has rank 0
    std::array<node_id, 3> in{no_node, no_node, no_node};
    std::uint32_t more_words_at = 0; ///< in `array_graph::attribute_words`
    std::uint64_t first_word = 0;    ///< of the attributes. Most kinds have no more.

    /// Of a `data` or `pointer` node, whose attributes begin with that.
    [[nodiscard]] array_version array() const { return std::bit_cast<array_version>(first_word); }
    void set_array(array_version source) { first_word = std::bit_cast<std::uint64_t>(source); }

    /// Of a `scalar` node: its number among the graph's scalars.
    [[nodiscard]] std::size_t scalar() const { return static_cast<std::size_t>(first_word); }
    void set_scalar(std::size_t number) { first_word = number; }
};

struct array_output {
    node_id node;
    /// Statements run in the order of these numbers, and the outputs are in that order too.
    std::uint32_t statement = 0;
};

/// A reduction, apart from its elements.
struct reduction_details {
    const reduction* kind;
    /// If it is an error to reduce an empty array, the reduction's name for that message; else null.
    const char* refuses_nothing = nullptr;
    const function* combine = nullptr;
};

/// A list of words that is being made into a key.
using key_words = small_vector<std::uint64_t, 3072>;

/// Appends the length of a list, and then its bytes.
template <class T, std::size_t N> void write_list(key_words& key, const small_vector<T, N>& list) {
    static_assert(std::has_unique_object_representations_v<T> && sizeof(T) % sizeof(std::uint64_t) == 0);
    key.push_back(list.size());
    std::memcpy(key.extend(list.size() * sizeof(T) / sizeof(std::uint64_t)), list.begin(), list.size() * sizeof(T));
}

/// Plain data, which a statement keeps on the stack. Each node is checked as it is made.
class array_graph {
public:
    struct host_scalar {
        element_bits bits;
        std::uint64_t serial; ///< the same for all copies of one scalar in a tree
        node_id node;
    };

    small_vector<array_node, 512> nodes;
    small_vector<std::uint64_t, 512> attribute_words;
    small_vector<shape, 24> shapes;
    small_vector<array_output, 32> outputs;
    small_vector<host_scalar, 128> scalars; ///< they are no part of the key

    /// Set if the graph is a traced function's. It then makes the node of each host value.
    node_id (*trace_number)(type to, const host_number& value) = nullptr;

    /// Set when a host value or a constant is added in single precision, whose range does not hold it.
    bool has_lost_range = false;

    array_graph();

    // Reading nodes.

    [[nodiscard]] const shape& shape_of(node_id id) const { return shapes[nodes[id].shape_id]; }

    /// The shape of an expression that must have one. Throws `invalid_argument`.
    [[nodiscard]] shape sized(node_id id) const;

    /// `Attributes` is the struct that the node's row names.
    template <class Attributes> [[nodiscard]] Attributes attributes(node_id id) const {
        std::array<std::uint64_t, word_count<Attributes>> words{nodes[id].first_word};
        const std::span<const std::uint64_t> more = more_words_of(id);
        for (std::size_t k = 1; k < words.size() && k <= more.size(); ++k) words[k] = more[k - 1];
        Attributes found;
        std::memcpy(static_cast<void*>(&found), words.data(), sizeof found);
        return found;
    }

    /// The words of a node's attributes after the first.
    [[nodiscard]] std::span<const std::uint64_t> more_words_of(node_id id) const {
        return {attribute_words.data() + nodes[id].more_words_at, nodes[id].more_word_count};
    }

    /// The array that a `data` or `pointer` node stands for.
    [[nodiscard]] array_version array_of(node_id id) const { return nodes[id].array(); }

    /// The values in a list of `argument` nodes, from first to last.
    [[nodiscard]] small_vector<node_id> arguments_of(node_id last_argument) const;

    /// Appends all that a plan depends on.
    void write_key(key_words& key) const;

    // Adding a node of any kind. If there is an equal one already, these return that.

    /// `n` has the kind, the type and the inputs.
    template <class Attributes = no_attributes>
    node_id add(array_node n, const shape& extents, const Attributes& its_attributes = {}) {
        n.shape_id = shape_id(extents);
        return add_with(n, its_attributes);
    }

    /// Adds a node with the shape that its inputs agree on. Throws `size_mismatch`.
    template <class Attributes = no_attributes>
    node_id add_elementwise(array_node n, const Attributes& its_attributes = {}) {
        n.shape_id = common_shape(n);
        return add_with(n, its_attributes);
    }

    /// `n` has its shape too.
    template <class Attributes> node_id add_with(array_node n, const Attributes& its_attributes) {
        if constexpr (std::is_empty_v<Attributes>) {
            return add_words(n, {});
        } else {
            return add_with_front<Attributes>(n, &its_attributes, sizeof its_attributes);
        }
    }

    /// Adds a node whose attributes are followed by a list of words, the last of which is not 0.
    template <class Attributes>
    node_id add_with_list(array_node n, const Attributes& head, std::span<const std::uint64_t> list) {
        small_vector<std::uint64_t> words(word_count<Attributes>);
        std::memcpy(words.data(), &head, sizeof head);
        words.append(list.data(), list.size());
        n.first_word = words[0];
        return add_words(n, {words.data() + 1, words.size() - 1});
    }

    /// The list of words that follows a node's attributes.
    template <class Attributes> [[nodiscard]] std::span<const std::uint64_t> list_after(node_id id) const {
        return more_words_of(id).subspan(word_count<Attributes> - 1);
    }

    /// `n` has its shape and its first word, and is none of `nodes`, which may move.
    node_id add_words(const array_node& n, std::span<const std::uint64_t> more_words);

    /// Adds `changed`, which is a copy of a node of this graph with another type, shape or inputs.
    node_id add_changed(array_node changed);

    std::uint32_t shape_id(const shape& extents);

    /// The shape that a node's inputs agree on. It replaces those that must be `stretched` for that. Throws
    /// `size_mismatch`.
    std::uint32_t common_shape(array_node& n);

    /// A value whose extents of 1 stretch where `other` has another extent. Only an array of several axes ever does.
    node_id stretched(node_id value, shape other);

    // Adding the common kinds.

    node_id scalar(type to, const host_number& value, std::uint64_t serial);
    node_id constant(type to, const host_number& value);
    node_id convert(node_id value, type to);
    node_id apply(const builtin* row, type result, node_id a, node_id b = no_node, node_id c = no_node);
    node_id argument(node_id value, node_id earlier);
    node_id call(const function* callee, std::size_t result, type of, node_id last_argument);
    node_id position(std::size_t axis, const shape& extents);

    /// A value with just this shape. Throws `size_mismatch` unless it fits that.
    node_id broadcast(node_id value, const shape& extents);

    node_id view(node_id source, const axis_plan& plan);
    node_id reshape(node_id source, const shape& extents);
    node_id flatten(node_id source);

    /// One scalar of each aggregate element of some data, or of a view of data.
    node_id scalar_within(node_id whole, const scalar_place& place);

    node_id shift(node_id source, const std::int64_t* distances, boundary_rule rule, node_id outside);

    /// A shift with extents of its own. What lies `outside` may then be an array of those.
    node_id shift(node_id source, const std::int64_t* distances, boundary_rule rule, node_id outside,
                  const shape& extents);

    /// A source of one axis takes indices of any shape. Any other has their rank, and their extents but along the axis.
    node_id gather(node_id source, node_id indices, std::size_t axis, boundary_rule rule, node_id outside);

    /// Over the axes whose bits are set; with `keep`, they stay, and stretch.
    node_id reduce(node_id source, type result, const reduction_details& details, node_id start, std::size_t axes,
                   bool keep);

    /// A new array with the elements of a value, which must have a shape.
    node_id copy(node_id value);

    /// A later result of a node that has several.
    node_id result(node_id several, std::size_t number, type of, const shape& extents);

    /// An `update`, `scatter_add` or `compact`. Throws `size_mismatch` unless the value and the mask fit the place.
    node_id write(array_op kind, node_id place, node_id value, node_id mask = no_node);

    /// Makes a write, or a `to_host`, an output.
    void add_output(node_id write) { outputs.push_back({write}); }

    void store(node_id place, node_id value) { add_output(write(array_op::update, place, value)); }
    void send_to_host(node_id value);

private:
    template <class Attributes> static constexpr std::size_t word_count = (sizeof(Attributes) + 7) / 8;

    /// Adds a node whose attributes begin with these bytes, and are 0 from there on.
    template <class Attributes> node_id add_with_front(array_node& n, const void* front, std::size_t bytes) {
        static_assert(std::has_unique_object_representations_v<Attributes>, "attributes must have no padding");
        const std::size_t count = std::max<std::size_t>((bytes + 7) / 8, 1);
        std::array<std::uint64_t, word_count<Attributes>> words; // NOLINT(*-member-init): only `count` are read
        words[count - 1] = 0;
        std::memcpy(words.data(), front, bytes);
        n.first_word = words[0];
        return add_words(n, std::span(words).subspan(1, count - 1));
    }

    /// A hash table of the nodes: the newest in each bucket, and for each node the one before it there.
    small_vector<node_id, 64> buckets_;
    small_vector<node_id, 512> earlier_in_bucket_;

    node_id& bucket_of(const array_node& n, std::span<const std::uint64_t> more_words);
    void grow_buckets();
    [[nodiscard]] bool has_operation(node_id id, const array_node& n, std::span<const std::uint64_t> more_words) const;
    [[nodiscard]] bool computes_same(node_id a, node_id b, equal_pairs& found) const;
    [[nodiscard]] bool has_same_inputs(const array_node& x, const array_node& y, equal_pairs& found) const;
    [[nodiscard]] node_id find_same_computation(const array_node& n, std::span<const std::uint64_t> more_words) const;

    std::uint32_t shape_after_stretching(array_node& n);

    node_id reduce_run(node_id source, array_node n, reduce_attributes details, std::size_t first, std::size_t count);
    node_id reduce_scattered_axes(node_id source, const array_node& n, const reduce_attributes& details,
                                  std::size_t axes);
};

/// The `data` or `copy` node at the end of a place's chain of views.
inline node_id root_of(const array_graph& g, node_id place) {
    while (is_view(g.nodes[place].kind)) place = g.nodes[place].in[0];
    return place;
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/graph/array_graph.ipp>
#endif
