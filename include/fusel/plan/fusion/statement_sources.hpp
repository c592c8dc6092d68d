#pragma once

// Leads each output of a window's final graph back to the statements that it computes, so that a launch can be told by
// the user's lines. An output computes the statement whose version it makes. It also computes each statement that it
// reads and that has no output left, since that one's formula was forwarded into it.

#include <fusel/graph/node_walk.hpp>
#include <fusel/plan/steps.hpp>

#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// A statement is named here by the version of the arrays that it writes, which is its place in the window, from 1.
class statement_sources {
public:
    /// Notes which earlier statements each one reads. `joined` is the graph of `count` statements, before any pass.
    FUSEL_DETAIL_COLD statement_sources(const array_graph& joined, std::size_t count)
        : count_(static_cast<std::uint32_t>(count)) {
        node_walk walk(joined);
        std::size_t output = 0;
        for (std::uint32_t version = 1; version <= count_; ++version) {
            walk.restart();
            for (; output < joined.outputs.size() && joined.outputs[output].statement == version; ++output)
                walk.reach_inputs(joined.outputs[output].node);
            for (node_id id = walk.next_needed(); id != no_node; id = walk.next_needed())
                if (names_array(joined.nodes[id].kind) && joined.array_of(id).version != 0)
                    read_.push_back(joined.array_of(id).version);
            end_of_reads_.push_back(read_.size());
        }
    }

    /// Sets the `sources` of the plan that was made of `g`. `first` is the first statement's number in the log.
    FUSEL_DETAIL_COLD void add_to(plan& made, const array_graph& g, std::size_t first) const {
        small_vector<char> has_output(count_ + 1);
        for (const array_output& output : g.outputs) has_output[version_of(g, output.node)] = 1;

        for (const array_output& output : g.outputs) {
            made.first_source.push_back(static_cast<std::uint32_t>(made.sources.size()));
            small_vector<char> is_computed(count_ + 1);
            is_computed[version_of(g, output.node)] = 1;
            for (std::uint32_t version = version_of(g, output.node); version > 0; --version) {
                if (is_computed[version] == 0) continue;
                made.sources.push_back(static_cast<std::uint32_t>(first) + version - 1);
                for (std::size_t k = end_of_reads_[version - 1]; k < end_of_reads_[version]; ++k)
                    if (has_output[read_[k]] == 0) is_computed[read_[k]] = 1;
            }
        }
        made.first_source.push_back(static_cast<std::uint32_t>(made.sources.size()));
    }

private:
    std::uint32_t count_;
    small_vector<std::uint32_t> read_;                       // the versions that each statement reads
    small_vector<std::size_t> end_of_reads_{std::size_t{0}}; // by version

    /// Only the last statement of a window can give the host a result.
    [[nodiscard]] std::uint32_t version_of(const array_graph& g, node_id output) const {
        if (g.nodes[output].kind == array_op::to_host) return count_;
        return g.attributes<write_attributes>(output).version;
    }
};

} // namespace fusel::detail
