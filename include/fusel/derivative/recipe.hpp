#pragma once

// A statement apart from its data, kept in little memory. A tape has one for each kind of statement that it has seen,
// and several for that one's adjoint.

#include <fusel/derivative/differentiator.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail::derivative {

/// What one of a recipe's arrays is to the statement that is being differentiated.
struct array_role {
    enum kind : std::uint8_t {
        before,         ///< its array number `number`, as it was before it ran
        after,          ///< that array, as it has left it
        saved,          ///< its costly value with this number, which it has stored for its adjoint
        adjoint_before, ///< the derivative of the result by an array as it was before
        adjoint_after,  ///< that by an array as it has left it
        seed,           ///< a copy of what one output has written to, in `adjoint_after`
    };
    kind is;
    std::uint32_t number;

    /// The number that such an array has in the graph that the recipes are cut from. It is unchanged for `before`.
    [[nodiscard]] std::uint32_t encoded() const { return number | std::uint32_t{is} << kind_shift; }
    static array_role decode(std::uint32_t array) {
        return {static_cast<kind>(array >> kind_shift), array & ((1U << kind_shift) - 1)};
    }

private:
    static constexpr unsigned kind_shift = 24;
};

class recipe {
public:
    std::vector<array_role> arrays;

    /// Takes these outputs from a graph, with the nodes that they need.
    recipe(statement& from, const small_vector<node_id>& outputs) : shapes_(from.shapes.begin(), from.shapes.end()) {
        from.outputs.clear();
        for (const node_id output : outputs) from.add_output(output);
        const small_vector<char> is_used = nodes_in_use(from);
        small_vector<node_id> new_ids(from.nodes.size(), no_node);
        for (node_id id = 0; id < from.nodes.size(); ++id) {
            if (is_used[id] == 0) continue;
            new_ids[id] = static_cast<node_id>(nodes_.size());
            keep(from, id, new_ids);
        }
        for (const node_id output : outputs) outputs_.push_back(new_ids[output]);
    }

    /// Adds the statement to an empty one. `bound` has a storage for each of `arrays`, and `scalar_of(number)` gives
    /// the bits of a host scalar of the graph that the recipe was cut from.
    template <class ScalarOf>
    void add_to(statement& s, const small_vector<const storage*>& bound, ScalarOf scalar_of) const {
        small_vector<std::uint32_t> shape_ids, node_ids;
        for (const shape& size : shapes_) shape_ids.push_back(s.shape_id(size));
        for (array_node n : nodes_) {
            n.shape_id = shape_ids[n.shape_id];
            for (node_id& input : n.in)
                if (input != no_node) input = node_ids[input];
            if (names_array(n.kind)) n.set_array({s.number_of(*bound[n.array().array])});
            node_ids.push_back(s.add_words(n, {words_.data() + n.more_words_at, n.more_word_count}));
        }

        // They come last, since a graph that has scalars compares their values as it adds costly nodes.
        for (const std::size_t number : scalars_) s.scalars.push_back({scalar_of(number), 0, no_node});
        for (const node_id output : outputs_) s.add_output(node_ids[output]);
    }

private:
    std::vector<array_node> nodes_; // they number arrays and scalars by the lists here
    std::vector<std::uint64_t> words_;
    std::vector<shape> shapes_;
    std::vector<node_id> outputs_;
    std::vector<std::size_t> scalars_;

    void keep(const statement& from, node_id id, const small_vector<node_id>& new_ids) {
        array_node n = from.nodes[id];
        for (node_id& input : n.in)
            if (input != no_node) input = new_ids[input];
        n.more_words_at = static_cast<std::uint32_t>(words_.size());
        words_.insert(words_.end(), from.more_words_of(id).begin(), from.more_words_of(id).end());
        if (names_array(n.kind)) n.set_array({number_for(n.array().array)});
        if (n.kind == array_op::scalar) {
            scalars_.push_back(n.scalar());
            n.set_scalar(scalars_.size() - 1);
        }
        nodes_.push_back(n);
    }

    std::uint32_t number_for(std::uint32_t encoded) {
        for (std::uint32_t k = 0; k < arrays.size(); ++k)
            if (arrays[k].encoded() == encoded) return k;
        arrays.push_back(array_role::decode(encoded));
        return static_cast<std::uint32_t>(arrays.size() - 1);
    }
};

} // namespace fusel::detail::derivative
