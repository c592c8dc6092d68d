#pragma once

// Joins the statements of a window into one graph, in which each write makes a new version of its array.
//
// The nth statement makes version n. A `data` node names the version that it reads, so two reads of an array are one
// node only if no write lies between them. A write's place names the version that it changes, whose other elements live
// on. That is 0 if the write covers the whole array, since no earlier version is then needed.

#include <fusel/graph/places.hpp>
#include <fusel/plan/array_layout.hpp>
#include <fusel/plan/fusion/statement_log.hpp>
#include <fusel/plan/output_passes.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

/// A window's graph with the layouts of its arrays. Each pass of `plan/fusion/` changes one of these.
struct window_graph {
    array_graph& g;
    std::span<const array_layout> arrays;

    [[nodiscard]] node_id write_at(std::size_t output) const { return g.outputs[output].node; }
    [[nodiscard]] node_id place_at(std::size_t output) const { return g.nodes[write_at(output)].in[0]; }
    [[nodiscard]] std::size_t array_at(std::size_t output) const { return array_written_by(g, write_at(output)); }

    /// The version that an output makes.
    [[nodiscard]] std::uint32_t version_at(std::size_t output) const {
        return g.attributes<write_attributes>(write_at(output)).version;
    }

    /// Whether an output is an `update` whose indices do not come from data.
    [[nodiscard]] bool is_plain_update(std::size_t output) const {
        return g.nodes[write_at(output)].kind == array_op::update && !is_scatter(g, place_at(output));
    }

    [[nodiscard]] bool covers_its_array(node_id place) const {
        const array_layout& data = arrays[g.array_of(root_of(g, place)).array];
        return is_whole_array(g, place, data.bytes(), data.grid);
    }

    /// Whether no other output of the statement writes the same array.
    [[nodiscard]] bool is_only_write(std::size_t output, output_range statement) const {
        for (std::size_t k = statement.first; k < statement.end; ++k)
            if (k != output && array_at(k) == array_at(output)) return false;
        return true;
    }

    /// The same elements of another array, or of another version.
    [[nodiscard]] node_id in_array(node_id place, array_version other) const {
        array_node root = g.nodes[root_of(g, place)];
        root.set_array(other);
        return with_root(g, place, g.add_changed(root));
    }

    [[nodiscard]] node_id in_version(node_id place, std::uint32_t version) const {
        return in_array(place, {g.array_of(root_of(g, place)).array, version});
    }

    /// For each array, the version that the window leaves in it; 0 if nobody can read it afterwards.
    [[nodiscard]] small_vector<std::uint32_t> final_versions() const {
        small_vector<std::uint32_t> versions(arrays.size());
        for (std::size_t k = 0; k < g.outputs.size(); ++k)
            if (const std::size_t array = array_at(k); array != no_array && !arrays[array].is_dead)
                versions[array] = std::max(versions[array], version_at(k));
        return versions;
    }
};

/// The outputs of the statement that ends before output number `end`.
inline output_range statement_before(const array_graph& g, std::size_t end) {
    std::size_t first = end - 1;
    while (first > 0 && g.outputs[first - 1].statement == g.outputs[end - 1].statement) --first;
    return {first, end};
}

/// Copies logged statements into the window's graph, with the window's numbers for their arrays, scalars and shapes.
class statement_joiner {
public:
    explicit statement_joiner(const window_graph& window)
        : window_(window), g_(window.g), latest_(window.arrays.size()) {}

    void add(const statement_log::entry& statement) {
        ++version_;
        shape_ids_.clear();
        for (const shape& size : statement.shapes) shape_ids_.push_back(g_.shape_id(size));
        node_ids_.clear();
        for (const array_node& n : statement.nodes) node_ids_.push_back(copy_node(statement, n));

        const std::size_t first = g_.outputs.size();
        for (const array_output& output : statement.outputs)
            g_.outputs.push_back({as_next_version(node_ids_[output.node]), version_});
        note_writes({first, g_.outputs.size()});
    }

private:
    struct latest_write {
        std::uint32_t version = 0;
        node_id place = no_node;    ///< if it was one plain update
        node_id repeated = no_node; ///< the place that a second write of just the same elements would have
    };

    const window_graph& window_;
    array_graph& g_;
    std::uint32_t version_ = 0;
    small_vector<latest_write> latest_;                // by array
    small_vector<std::uint32_t> shape_ids_, node_ids_; // by their numbers in the statement

    node_id copy_node(const statement_log::entry& statement, array_node n) {
        n.shape_id = shape_ids_[n.shape_id];
        for (node_id& input : n.in)
            if (input != no_node) input = node_ids_[input];

        if (n.kind == array_op::scalar) n.set_scalar(statement.first_scalar + n.scalar());
        if (names_array(n.kind)) {
            const auto array = static_cast<std::uint32_t>(statement.arrays[n.array().array]);
            n.set_array({array, latest_[array].version});
        }
        return g_.add_words(n, statement.attribute_words.subspan(n.more_words_at, n.more_word_count));
    }

    /// A write that hides all that the latest one wrote does not depend on that, which may then turn out to be dead.
    node_id as_next_version(node_id output) {
        array_node write = g_.nodes[output];
        if (write.kind == array_op::to_host) return output;
        if (write.kind == array_op::update) {
            const latest_write& latest = latest_[array_written_by(g_, output)];
            if (window_.covers_its_array(write.in[0]))
                write.in[0] = window_.in_version(write.in[0], 0);
            else if (write.in[0] == latest.repeated)
                write.in[0] = latest.place;
        }
        return g_.add_with(write, write_attributes{version_});
    }

    void note_writes(output_range statement) {
        for (std::size_t k = statement.first; k < statement.end; ++k) {
            if (window_.array_at(k) == no_array) continue;
            latest_write& latest = latest_[window_.array_at(k)] = {version_};
            if (!window_.is_plain_update(k) || !window_.is_only_write(k, statement)) continue;
            latest.place = window_.place_at(k);
            latest.repeated = window_.in_version(latest.place, version_);
        }
    }
};

} // namespace fusel::detail
