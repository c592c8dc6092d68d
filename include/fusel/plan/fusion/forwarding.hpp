#pragma once

// Forwarding puts the formula of an assignment in the place of each read of it. The write is then dead, and its array
// needs no memory. That fuses `t = a + b; y = shift(t, 1) * c;` into one kernel, and two steps of a stencil into one
// pass.
//
// An assignment is forwarded if three things hold.
//
// 1. It is a *candidate*: it writes all of an array or its interior, nobody sees that version after the window, and
//    each statement reads it back in the form in which it was written.
// 2. It pays. All candidates are forwarded on trial, and `choose_stored` says which of their values it would store
//    anyway.
// 3. The arrays that its formula reads are not overwritten before its last reader runs.
//
// Every candidate starts as forwarded. Each function named `keep_...` then takes some back: it *keeps* their writes.

#include <fusel/plan/choose_stored.hpp>
#include <fusel/plan/fusion/dead_writes.hpp>
#include <fusel/plan/fusion/interior_writes.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

class forwarding {
public:
    forwarding(const window_graph& window, const planning_rules& rules, planned_devices& devices)
        : window_(window), g_(window.g), rules_(rules), devices_(devices), writes_(g_.outputs.size()),
          finder_(window, writers_) {}

    void run() {
        find_candidates();
        keep_what_memory_must_hold();
        if (forwards_any()) keep_what_should_be_stored();
        keep_what_would_be_stale();
        note_versions_in_memory();
        g_.outputs = rewritten_outputs();
        writers_ = {};
        for (std::size_t k = 0; k < g_.outputs.size(); ++k) widen_if_it_reads_itself(k);
    }

private:
    struct write_facts {
        bool is_forwarded = false;
        bool is_interior = false;
        std::uint32_t last_use = 0;    ///< the last statement in which its formula would be computed
        std::uint32_t rim_version = 0; ///< of an interior: a version in memory that has the same rim
        node_id value = no_node;       ///< what the latest rewriting has put in the place of its reads
    };

    const window_graph& window_;
    array_graph& g_;
    const planning_rules& rules_;
    planned_devices& devices_;
    small_vector<write_facts> writes_; // by output
    writer_map writers_;
    read_finder finder_;
    small_vector<write_facts> kept_writes_; // those of `writes_` that the latest rewriting has left

    [[nodiscard]] bool forwards_any() const {
        for (const write_facts& write : writes_)
            if (write.is_forwarded) return true;
        return false;
    }

    /// Whether a statement's outputs share work that forwarding one of them would do twice. Those of a long chain share
    /// most of their formulas, and costly nodes share their passes.
    bool outputs_share_work(output_range statement) {
        if (statement.end - statement.first == 1) return false;
        finder_.find(statement);
        const bool is_long_chain = static_cast<double>(finder_.node_count) > tuning::most_forwarded_nodes / 2;
        return is_long_chain || !finder_.is_one_plain_pass;
    }

    void find_candidates() {
        const small_vector<std::uint32_t> final_versions = window_.final_versions();
        for (output_range statement{0, 0}; statement.end < g_.outputs.size();) {
            statement = statement_from(g_, statement.end);
            if (outputs_share_work(statement)) continue;
            for (std::size_t k = statement.first; k < statement.end; ++k) {
                if (!window_.is_plain_update(k) || !window_.is_only_write(k, statement)) continue;
                const node_id place = window_.place_at(k);
                const bool is_whole = window_.covers_its_array(place) && g_.shape_of(place).stretch == 0;
                write_facts& write = writes_[k];
                write.is_interior = !is_whole && is_interior(window_, place);
                write.rim_version = g_.array_of(root_of(g_, place)).version;

                const bool is_seen_afterwards = window_.version_at(k) == final_versions[window_.array_at(k)];
                write.is_forwarded = (is_whole || write.is_interior) && !is_seen_afterwards;
                if (write.is_forwarded)
                    writers_.add(window_.in_version(is_whole ? place : g_.nodes[place].in[0], window_.version_at(k)),
                                 k);
            }
        }
    }

    /// A version must be in memory if it is read in another form, or if a later write changes only some of it.
    void keep_what_memory_must_hold() {
        const version_index versions(window_);
        finder_.find({0, g_.outputs.size()});
        for (const array_read& read : finder_.reads)
            if (read.writer == no_output)
                versions.for_each_writer(read.source, [&](std::size_t k) { writes_[k].is_forwarded = false; });
    }

    void keep_what_should_be_stored() {
        const auto own_outputs = g_.outputs;
        g_.outputs = rewritten_outputs();
        small_vector<char> is_assigned(g_.nodes.size());
        for (const write_facts& write : writes_)
            if (write.is_forwarded && write.value != no_node) is_assigned[write.value] = 1;

        planner trial(g_, rules_, window_.arrays, devices_);
        choose_stored(trial, {is_assigned.data(), is_assigned.size()});
        for (write_facts& write : writes_)
            if (write.value != no_node && trial.facts[write.value].is_chosen) write.is_forwarded = false;
        g_.outputs = own_outputs;
    }

    /// It goes backwards, so that it knows which of the later writes will happen, and when each value is last needed.
    void keep_what_would_be_stale() {
        small_vector<std::uint32_t> next_write(window_.arrays.size(), UINT32_MAX); // by array, a statement
        for (output_range statement{g_.outputs.size(), 0}; statement.first > 0;) {
            statement = statement_before(g_, statement.first);
            const std::uint32_t now = g_.outputs[statement.first].statement;

            // An output that turns out to be stored may overwrite what another of the same statement reads.
            do {
                for (std::size_t k = statement.first; k < statement.end; ++k)
                    if (!writes_[k].is_forwarded && window_.array_at(k) != no_array)
                        next_write[window_.array_at(k)] = now;
            } while (keeps_a_stale_one(statement, next_write));

            for (std::size_t k = statement.first; k < statement.end; ++k)
                note_uses(k, writes_[k].is_forwarded ? writes_[k].last_use : now);
        }
    }

    bool keeps_a_stale_one(output_range statement, const small_vector<std::uint32_t>& next_write) {
        for (std::size_t k = statement.first; k < statement.end; ++k) {
            if (!writes_[k].is_forwarded) continue;
            finder_.find({k, k + 1});
            for (const array_read& read : finder_.reads) {
                const bool is_read = read.manner != read_manner::as_base || writes_[k].is_interior;
                if (is_read && next_write[read.source.array] < writes_[k].last_use) writes_[k].is_forwarded = false;
            }
            if (!writes_[k].is_forwarded) return true;
        }
        return false;
    }

    void note_uses(std::size_t output, std::uint32_t statement) {
        finder_.find({output, output + 1});
        for (const array_read& read : finder_.reads)
            if (read.writer != no_output)
                writes_[read.writer].last_use = std::max(writes_[read.writer].last_use, statement);
    }

    void note_versions_in_memory() {
        small_vector<std::uint32_t> in_memory(window_.arrays.size());
        for (std::size_t k = 0; k < g_.outputs.size(); ++k) {
            const std::size_t array = window_.array_at(k);
            if (array == no_array) continue;
            writes_[k].rim_version = in_memory[array];
            if (!writes_[k].is_forwarded) in_memory[array] = window_.version_at(k);
        }
    }

    node_id forwarded_value(std::size_t output, const small_vector<node_id>& new_ids) {
        const node_id place = window_.place_at(output);
        const node_id value = new_ids[value_of_output(g_, window_.write_at(output))];
        write_facts& write = writes_[output];
        write.value = write.is_interior ? with_rim(window_, place, value, write.rim_version)
                                        : g_.broadcast(value, shape{g_.shape_of(place)});
        return write.value;
    }

    /// Finds the new nodes for an output. Those of all earlier outputs, whose values it may read back, are known.
    void rewrite(node_id write, node_walk& walk, small_vector<node_id>& new_ids) {
        small_vector<node_id, 64> unknown;
        walk.restart();
        walk.reach(write);
        for (node_id id = walk.next(); id != no_node; id = walk.next()) {
            if (new_ids[id] != no_node) continue;
            unknown.push_back(id);
            for (const node_id input : g_.nodes[id].in) walk.reach(input);
        }
        sort_nodes(unknown);
        for (const node_id id : unknown) {
            const std::uint32_t writer = writers_[id];
            const bool is_replaced = writer != no_output && writes_[writer].is_forwarded;
            new_ids[id] = is_replaced ? forwarded_value(writer, new_ids) : with_new_inputs(g_, id, new_ids);
        }
    }

    /// The outputs that remain when those with `is_forwarded` are. The nodes that they need are added to the graph.
    small_vector<array_output, 32> rewritten_outputs() {
        small_vector<node_id> new_ids(g_.nodes.size(), no_node);
        node_walk walk(g_);
        for (const array_output& output : g_.outputs) rewrite(output.node, walk, new_ids);

        small_vector<array_output, 32> outputs;
        kept_writes_.clear();
        for (std::size_t k = 0; k < g_.outputs.size(); ++k) {
            if (writes_[k].is_forwarded) continue;
            outputs.push_back({new_ids[window_.write_at(k)], g_.outputs[k].statement});
            kept_writes_.push_back(writes_[k]);
        }
        return outputs;
    }

    /// A write of an interior that reads its neighbours would go to a temporary, and be copied back by a second pass. A
    /// write of the whole array goes to a temporary too, but that then takes the array's place.
    void widen_if_it_reads_itself(std::size_t output) {
        const write_facts& write = kept_writes_[output];
        const std::size_t array = window_.array_at(output);
        if (!write.is_interior || !window_.arrays[array].replaceable) return;

        array_node update = g_.nodes[window_.write_at(output)];
        writers_.add(window_.in_version(update.in[0], write.rim_version), output); // the elements that it writes
        finder_.find({output, output + 1});
        bool reads_neighbours = false;
        for (const array_read& read : finder_.reads) {
            const bool is_harmless = read.manner == read_manner::as_base || read.writer == output;
            reads_neighbours = reads_neighbours || (read.source.array == array && !is_harmless);
        }
        if (!reads_neighbours || !finder_.is_one_plain_pass || finder_.lines.terms.rank > 0) return;

        update.in[1] = with_rim(window_, update.in[0], update.in[1], write.rim_version);
        update.in[0] = window_.in_version(g_.nodes[update.in[0]].in[0], 0);
        g_.outputs[output].node = g_.add_changed(update);
    }
};

} // namespace fusel::detail
