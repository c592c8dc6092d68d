#pragma once

// Checks the rules that every pass must keep. Only the tests include this; see `graph_checker` in `plan/rules.hpp`.

#include <fusel/graph/node_walk.hpp>
#include <fusel/graph/places.hpp>
#include <fusel/graph/print_graph.hpp>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fusel::detail {

class graph_verifier {
public:
    graph_verifier(const array_graph& g, std::string_view after_pass) : g_(g), after_pass_(after_pass) {}

    /// Throws `std::logic_error`, which is no `fusel::error`, so that nothing in the library catches it.
    void verify() const {
        for (node_id id = 0; id < g_.nodes.size(); ++id) {
            check_form(id);
            check_shapes(id);
        }
        check_outputs();
        check_versions();
    }

private:
    const array_graph& g_;
    std::string_view after_pass_;

    void require(bool holds, node_id id, std::string_view broken_rule) const {
        if (holds) return;
        throw std::logic_error(concat(
            {"after ", after_pass_, ", node %", id, " ", broken_rule, "\n", describe(g_, [](node_id) { return ""; })}));
    }

    void check_form(node_id id) const {
        const array_node& n = g_.nodes[id];
        const operation_row& row = row_of(n.kind);
        require(n.shape_id < g_.shapes.size(), id, "has no shape");
        for (std::size_t k = 0; k < n.in.size(); ++k) {
            if (n.in[k] == no_node) continue;
            require(n.in[k] < id, id, "does not come after its input");
            require(row.inputs[k] != input_use::none, id, "has more inputs than its row");
        }
        const bool may_lack_input = row.group == op_class::leaf || n.kind == array_op::call;
        require(may_lack_input || n.in[0] != no_node, id, "lacks its first input");

        const bool has_list_of_attributes = n.kind == array_op::merge || n.kind == array_op::copy_bytes;
        const std::size_t bytes = n.first_word == 0 && n.more_word_count == 0 ? 0 : 8 * (n.more_word_count + 1U);
        require(bytes <= row.attribute_bytes || has_list_of_attributes, id, "has other attributes than its row");

        if (n.kind == array_op::result)
            require(g_.attributes<result_attributes>(id).number < row_of(g_.nodes[n.in[0]].kind).results, id,
                    "names a result that its input lacks");
    }

    [[nodiscard]] bool fits(node_id input, shape size) const {
        const shape before = size;
        return input == no_node || (try_to_agree(size, g_.shape_of(input)) && size == before);
    }

    void check_shapes(node_id id) const {
        const array_node& n = g_.nodes[id];
        const operation_row& row = row_of(n.kind);
        if (row.inputs[0] == input_use::place) {
            check_write(id);
            return;
        }
        if (row.group == op_class::view) require(n.of == g_.nodes[n.in[0]].of, id, "changes the type of its source");
        if (n.kind == array_op::reshape)
            require(g_.shape_of(id).count() == g_.shape_of(n.in[0]).count(), id, "changes the number of elements");
        for (std::size_t k = 0; k < n.in.size() && row.group == op_class::elementwise; ++k)
            require(row.inputs[k] != input_use::in_step || fits(n.in[k], g_.shape_of(id)), id,
                    "has an input of another shape");
    }

    void check_write(node_id id) const {
        const array_node& n = g_.nodes[id];
        const array_op root = g_.nodes[root_of(g_, n.in[0])].kind;
        if (n.kind == array_op::custom) {
            require(root == array_op::pointer, id, "writes to what is no whole array");
            return;
        }
        require(root == array_op::data || root == array_op::copy, id, "writes to what is no place");
        if (is_done_by_driver(n.kind)) return;
        require(fits(n.in[1], g_.shape_of(n.in[0])), id, "has a value that does not fit its place");
        require(g_.nodes[n.in[1]].of == g_.nodes[n.in[0]].of, id, "stores a value of another type");
    }

    void check_outputs() const {
        std::uint32_t statement = 0;
        for (const array_output& output : g_.outputs) {
            require(is_write(g_.nodes[output.node].kind), output.node, "is an output, but no write");
            require(output.statement >= statement, output.node, "is out of order among the outputs");
            statement = output.statement;
        }
    }

    /// Each statement must read the version that is in memory when it runs.
    void check_versions() const {
        std::vector<std::uint32_t> in_memory;
        const auto version_of = [&](std::size_t array) -> std::uint32_t& {
            if (array >= in_memory.size()) in_memory.resize(array + 1);
            return in_memory[array];
        };

        node_walk walk(g_);
        for (std::size_t first = 0, end = 0; first < g_.outputs.size(); first = end) {
            walk.restart();
            for (; end < g_.outputs.size() && g_.outputs[end].statement == g_.outputs[first].statement; ++end)
                walk.reach_inputs(g_.outputs[end].node);
            for (node_id id = walk.next_needed(); id != no_node; id = walk.next_needed())
                if (names_array(g_.nodes[id].kind))
                    require(g_.array_of(id).version == version_of(g_.array_of(id).array), id,
                            "reads a version that is not in memory");

            for (std::size_t k = first; k < end; ++k) {
                const node_id write = g_.outputs[k].node;
                if (const std::size_t array = array_written_by(g_, write); array != no_array)
                    version_of(array) = g_.attributes<write_attributes>(write).version;
            }
        }
    }
};

inline void verify(const array_graph& g, std::string_view after_pass) { graph_verifier(g, after_pass).verify(); }

} // namespace fusel::detail
