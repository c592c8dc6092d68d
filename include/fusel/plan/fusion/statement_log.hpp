#pragma once

// The statements of a window, as they were lowered. Adding one only copies its lists, since a window that has run
// before needs no more than a key. They become one graph only when the window has to be planned.

#include <fusel/graph/array_graph.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

class statement_log {
public:
    /// One statement. Its nodes still have the numbers of its own shapes, arrays and scalars.
    struct entry {
        std::span<const array_node> nodes;
        std::span<const std::uint64_t> attribute_words;
        std::span<const shape> shapes;
        std::span<const array_output> outputs;
        std::span<const std::uint64_t> arrays; ///< for each of its arrays, the number that the window has for it
        std::size_t first_scalar;              ///< among the window's
    };

    [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

    void add(const array_graph& statement, std::span<const std::uint64_t> arrays) {
        nodes_.append(statement.nodes.data(), statement.nodes.size());
        attribute_words_.append(statement.attribute_words.data(), statement.attribute_words.size());
        shapes_.append(statement.shapes.data(), statement.shapes.size());
        outputs_.append(statement.outputs.data(), statement.outputs.size());
        arrays_.append(arrays.data(), arrays.size());
        starts_.push_back({nodes_.size(), attribute_words_.size(), shapes_.size(), outputs_.size(), arrays_.size(),
                           starts_.back().scalars + statement.scalars.size()});
    }

    entry operator[](std::size_t k) const {
        const positions &first = starts_[k], &end = starts_[k + 1];
        return {{nodes_.data() + first.nodes, nodes_.data() + end.nodes},
                {attribute_words_.data() + first.attribute_words, attribute_words_.data() + end.attribute_words},
                {shapes_.data() + first.shapes, shapes_.data() + end.shapes},
                {outputs_.data() + first.outputs, outputs_.data() + end.outputs},
                {arrays_.data() + first.arrays, arrays_.data() + end.arrays},
                static_cast<std::size_t>(first.scalars)};
    }

    void write_key(key_words& key) const {
        write_list(key, starts_);
        write_list(key, nodes_);
        write_list(key, attribute_words_);
        write_list(key, shapes_);
        write_list(key, outputs_);
        write_list(key, arrays_);
    }

    /// It keeps its memory, for the next window.
    void clear() {
        nodes_.clear();
        attribute_words_.clear();
        shapes_.clear();
        outputs_.clear();
        arrays_.clear();
        starts_.resize(1);
    }

private:
    struct positions {
        std::uint64_t nodes, attribute_words, shapes, outputs, arrays, scalars;
    };
    small_vector<positions> starts_{positions{}}; ///< of each statement, and then of the next one
    small_vector<array_node> nodes_;
    small_vector<std::uint64_t> attribute_words_, arrays_;
    small_vector<shape> shapes_;
    small_vector<array_output> outputs_;
};

} // namespace fusel::detail
