#pragma once

// Grouping merges statements of one shape into one statement, as `tie` would, so that they share a kernel. They then
// read their common operands once, and a later one takes an earlier one's value from a register.
//
// The statements are taken in order. Each joins one of the latest groups, or starts a new one. Joining moves it ahead
// of the groups in between, so it must not depend on those. All outputs of a group read before any of them writes. A
// statement that reads what the group writes therefore gets the formula in place of the read.
//
// It runs twice. Before forwarding it merges only *chains*: runs of neighbouring statements in which each position
// reads only its own elements. However their values cross, one kernel is best for them, and most of their writes die.

#include <fusel/plan/fusion/reads.hpp>
#include <fusel/plan/memory_order.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

enum class grouping_scope : std::uint8_t { chains, all_statements };

class grouping {
public:
    grouping(const window_graph& window, const planned_devices& devices, grouping_scope scope)
        : window_(window), g_(window.g), devices_(devices), takes_only_chains_(scope == grouping_scope::chains),
          finder_(window, writers_), walks_(window.g), arrays_(window.arrays.size()), group_of_(g_.outputs.size()) {}

    void run() {
        for (output_range statement{0, 0}; statement.end < g_.outputs.size();) {
            statement = statement_from(g_, statement.end);
            finder_.find(statement);
            add_to(choose_group(statement), statement);
        }
        merge_groups();
    }

private:
    /// Groups are numbered from 1, so that 0 can mean none.
    using group_number = std::uint32_t;

    struct group {
        shape positions; ///< of rank 0 if it has only single values
        reduced_lines lines;
        axis_order order = same_order;
        const array_layout* guide = nullptr; ///< an array that its positions are cut like
        std::size_t outputs = 0, loads = 0, nodes = 0;
        bool has_epilogue = false;
        bool is_open = true; ///< it is one plain pass, which may share its kernel with other statements
    };

    struct array_history {
        group_number last_read = 0, last_write = 0;
        node_id last_place = no_node; ///< of the latest write, if its statement had no other to this array
    };

    const window_graph& window_;
    array_graph& g_;
    const planned_devices& devices_;
    bool takes_only_chains_;
    writer_map writers_;
    read_finder finder_;
    memory_walks walks_;
    small_vector<array_history> arrays_;
    small_vector<group> groups_{group{}};
    small_vector<group_number> group_of_; // by output

    /// The earliest group that the statement's reads allow it to be in.
    [[nodiscard]] group_number earliest_for_reads() const {
        group_number earliest = 1;
        for (const array_read& read : finder_.reads) {
            if (read.manner == read_manner::as_base) continue;
            const bool can_take_formula = read.writer != no_output && read.manner != read_manner::elsewhere;
            earliest = std::max(earliest, arrays_[read.source.array].last_write + (can_take_formula ? 0 : 1));
        }
        return earliest;
    }

    /// The earliest group that one write can be in.
    [[nodiscard]] group_number earliest_for_write(std::size_t output) const {
        const std::size_t array = window_.array_at(output);
        if (array == no_array) return static_cast<group_number>(groups_.size() - 1); // the host waits after it

        const node_id place = window_.place_at(output);
        const array_history& history = arrays_[array];
        const bool is_whole = window_.covers_its_array(place);

        // Within a group, a write must hide an earlier one to the same array, which is then dead.
        const bool hides_last_write = is_whole || place == history.last_place;
        // A write to what the group reads may need a temporary, which is free only if it can take the array's place.
        const bool can_follow_read = is_whole && window_.arrays[array].replaceable;
        const group_number after_write = hides_last_write ? history.last_write : history.last_write + 1;
        const group_number after_read = can_follow_read ? history.last_read : history.last_read + 1;
        return std::max(after_write, after_read);
    }

    /// Whether the statement writes whole arrays, and reads only single values and the elements at its own positions.
    [[nodiscard]] bool is_link_of_chain(output_range statement) const {
        if (finder_.has_epilogue) return false;
        for (std::size_t k = statement.first; k < statement.end; ++k)
            if (!window_.covers_its_array(window_.place_at(k))) return false;
        for (const array_read& read : finder_.reads)
            if (read.manner == read_manner::elsewhere && window_.arrays[read.source.array].size() > 1) return false;
        return finder_.lines.terms.rank == 0;
    }

    /// The loads that the statement would add to a group's kernel.
    [[nodiscard]] std::size_t new_loads(group_number number) const {
        std::size_t count = 0;
        for (const array_read& read : finder_.reads) {
            const array_history& history = arrays_[read.source.array];
            const bool is_at_hand =
                read.manner == read_manner::in_step && (history.last_read == number || history.last_write == number);
            if (read.manner != read_manner::as_base && !is_at_hand) ++count;
        }
        return count;
    }

    /// The statement as a group by itself.
    group describe(output_range statement) {
        group own{.positions = finder_.positions,
                  .lines = finder_.lines,
                  .outputs = statement.end - statement.first,
                  .nodes = finder_.node_count,
                  .has_epilogue = finder_.has_epilogue,
                  .is_open = finder_.is_one_plain_pass && (!takes_only_chains_ || is_link_of_chain(statement))};
        for (std::size_t k = statement.first; k < statement.end; ++k) {
            if (window_.array_at(k) == no_array || shape_of_output(g_, window_.write_at(k)).rank == 0) continue;
            own.order = walks_.best_order(window_.place_at(k));
            own.guide = &window_.arrays[window_.array_at(k)];

            // The parts would divide views with different offsets differently.
            const bool is_on_one_part = devices_.size == 1 || own.guide->home != no_part;
            own.is_open = own.is_open && (is_on_one_part || window_.covers_its_array(window_.place_at(k)));
        }
        return own;
    }

    [[nodiscard]] bool shares_an_array(group_number number) const {
        for (const array_read& read : finder_.reads) {
            const array_history& history = arrays_[read.source.array];
            if (history.last_read == number || history.last_write == number) return true;
        }
        return false;
    }

    [[nodiscard]] bool have_one_layout(const group& a, const group& b) const {
        if (a.guide == nullptr || b.guide == nullptr) return true; // a reduction runs in any order
        const bool are_cut_alike = devices_.size == 1 || (a.guide->home != no_part && a.guide->home == b.guide->home) ||
                                   a.guide->is_cut_at(b.guide->offsets);
        return a.order == b.order && are_cut_alike;
    }

    [[nodiscard]] bool should_join(const group& own, group_number number) const {
        const group& other = groups_[number];
        const std::size_t most_outputs = takes_only_chains_ ? tuning::most_chain_outputs : tuning::most_group_outputs;
        const bool fits_one_kernel = own.outputs + other.outputs <= most_outputs &&
                                     other.loads + new_loads(number) <= tuning::most_group_loads &&
                                     own.nodes + other.nodes <= tuning::most_group_nodes;
        if (!own.is_open || !other.is_open || !fits_one_kernel) return false;

        // A formula of single values costs nothing in an epilogue, but giving a kernel one is not free.
        if (own.positions.rank == 0) return other.has_epilogue;
        if (own.positions != other.positions || own.lines != other.lines || !have_one_layout(own, other)) return false;
        if (takes_only_chains_) return number + 1 == groups_.size() && shares_an_array(number);
        return shares_an_array(number) || own.positions.count() <= tuning::launch_bound_elements;
    }

    /// The group that the statement joins, which may be a new one.
    group_number choose_group(output_range statement) {
        group_number earliest = earliest_for_reads();
        for (std::size_t k = statement.first; k < statement.end; ++k)
            earliest = std::max(earliest, earliest_for_write(k));

        const group own = describe(statement);
        const auto next = static_cast<group_number>(groups_.size());
        earliest = std::max(earliest, next - std::min(next, tuning::searched_groups));
        for (group_number number = next; number-- > earliest;) {
            if (!should_join(own, number)) continue;
            group& joined = groups_[number];
            joined.outputs += own.outputs;
            joined.loads += new_loads(number);
            joined.nodes += own.nodes;
            joined.has_epilogue = joined.has_epilogue || own.has_epilogue;
            if (joined.guide == nullptr) {
                joined.guide = own.guide;
                joined.order = own.order;
            }
            return number;
        }
        groups_.push_back(own);
        groups_.back().loads = new_loads(next);
        return next;
    }

    void add_to(group_number number, output_range statement) {
        for (const array_read& read : finder_.reads) {
            group_number& last_read = arrays_[read.source.array].last_read;
            if (read.manner != read_manner::as_base) last_read = std::max(last_read, number);
        }
        for (std::size_t k = statement.first; k < statement.end; ++k) {
            group_of_[k] = number;
            if (window_.array_at(k) == no_array) continue;
            const bool is_plain = window_.is_plain_update(k) && g_.shape_of(window_.place_at(k)).stretch == 0;
            array_history& history = arrays_[window_.array_at(k)];
            history.last_write = number;
            history.last_place = is_plain && window_.is_only_write(k, statement) ? window_.place_at(k) : no_node;
            if (is_plain) writers_.add(window_.in_version(window_.place_at(k), window_.version_at(k)), k);
        }
    }

    /// Makes each group one statement.
    void merge_groups() {
        small_vector<std::size_t> starts(groups_.size() + 1);
        for (std::size_t number = 0; number < groups_.size(); ++number)
            starts[number + 1] = starts[number] + groups_[number].outputs;

        small_vector<array_output, 32> merged(g_.outputs.size(), {no_node});
        small_vector<node_id> new_ids(g_.nodes.size());
        small_vector<node_id> new_values(g_.outputs.size());
        node_walk walk(g_);
        for (std::size_t k = 0; k < g_.outputs.size(); ++k) {
            const node_id write = with_formulas_of_group(k, walk, new_ids, new_values);
            new_values[k] = value_of_output(g_, write);
            merged[starts[group_of_[k]]++] = {write, group_of_[k]};
        }
        g_.outputs = merged;
    }

    /// An output in which each read of what its own group writes is replaced by the formula of that write.
    node_id with_formulas_of_group(std::size_t output, node_walk& walk, small_vector<node_id>& new_ids,
                                   const small_vector<node_id>& new_values) {
        const auto is_written_in_group = [&](node_id id) {
            return writers_[id] < output && group_of_[writers_[id]] == group_of_[output];
        };
        array_node write = g_.nodes[window_.write_at(output)];
        node_id& value = write.in[write.kind == array_op::to_host ? 0 : 1];
        if (!groups_[group_of_[output]].is_open) return window_.write_at(output);

        small_vector<node_id, 64> formula;
        walk.restart();
        walk.reach(value);
        for (node_id id = walk.next(); id != no_node; id = walk.next()) {
            formula.push_back(id);
            if (!is_written_in_group(id)) walk.reach_inputs(id);
        }
        sort_nodes(formula);
        for (const node_id id : formula)
            new_ids[id] = is_written_in_group(id) ? g_.broadcast(new_values[writers_[id]], shape{g_.shape_of(id)})
                                                  : with_new_inputs(g_, id, new_ids);
        value = new_ids[value];
        return g_.add_changed(write);
    }
};

} // namespace fusel::detail
