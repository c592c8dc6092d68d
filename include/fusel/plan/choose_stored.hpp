#pragma once

// The pass that chooses which nodes get memory.
//
// A formula that is not stored is computed again for each of its readings; see `readings.hpp`. One that is stored costs
// a launch, a write, and a read in each kernel. A loop from the leaves to the outputs weighs the two for each node. At
// that point it knows the cost of the node's formula, since the choice has been made for all of its inputs. On several
// parts, each kernel that computes a stencil also pays for an exchange of halos.
//
// Costs are counted in instructions on one `float`, and a byte of memory traffic is worth several of those.

#include <fusel/graph/source_size.hpp>
#include <fusel/ir/function.hpp>
#include <fusel/plan/readings.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

/// What computing a node takes, down to the stored nodes and the arrays that it loads.
struct formula_cost {
    double work = 0;       ///< the instructions for one element
    double loads = 0;      ///< for one element
    double nodes = 0;      ///< which its source code grows with
    double bytes = 0;      ///< that computing all elements reads from memory
    std::size_t depth = 0; ///< of its longest chain of nodes

    bool has_costly_node = false;
    bool has_row_reduction = false; ///< one that runs in the same kernel as the formula's readers
    bool has_position = false;
    bool reads_split_array = false; ///< one that is divided among several parts

    /// The share that the formula has of the shifts of such an array. It is 1 for a whole stencil, and 1/2 for one of
    /// two one-sided differences.
    double halo_share = 0;
};

/// The instructions of one call of a user's function.
FUSEL_DETAIL_COLD inline double work_of(const function& callee) {
    if (callee.control != nullptr) return tuning::control_flow_effort;
    if (!callee.is_traced()) {
        constexpr double characters_per_instruction = 4; // nothing more is known of OpenCL C
        return std::min(static_cast<double>(callee.body.size()) / characters_per_instruction, tuning::heavy_work);
    }
    double work = 0;
    for (const node& n : callee.trace.values) {
        if (n.kind == op::builtin) work += n.defined_by<builtin>().cost;
        if (n.kind == op::function) work += work_of(n.defined_by<function>());
    }
    return work;
}

class storing_choice {
public:
    /// `is_assigned` is empty, or says for each node whether the program assigns it to a container. Those are stored
    /// more readily, since that is what the program would do without `fuse`.
    storing_choice(planner& plans, std::span<const char> is_assigned)
        : plans_(plans), g_(plans.g), is_assigned_(is_assigned), readings_(plans), costs_(g_.nodes.size()),
          shifts_of_(g_.nodes.size()), is_on_gpu_(plans.devices.traits(plans.devices.lead).gpu_schedule) {
        for (node_id id = 0; id < g_.nodes.size(); ++id) {
            if (g_.nodes[id].kind == array_op::data) largest_array_ = std::max(largest_array_, elements_of(id));
            if (readings_[id].count > 0 && shifts_along_first_axis(id)) shifts_of_[g_.nodes[id].in[0]] += 1;
        }
    }

    FUSEL_DETAIL_NOINLINE void choose() {
        for (node_id id = 0; id < g_.nodes.size(); ++id) {
            if (readings_[id].count == 0) continue;
            costs_[id] = cost_of(id);
            const char* const reason = reason_to_store(id);
            if (reason == nullptr) continue;
            store(id, reason);
            const bool is_split = costs_[id].reads_split_array;
            costs_[id] = cost_of_loading(id);
            costs_[id].reads_split_array = is_split;
        }
        store_repeated_costly_nodes();
    }

private:
    planner& plans_;
    const array_graph& g_;
    std::span<const char> is_assigned_;
    reading_count readings_;
    small_vector<formula_cost, 32> costs_;
    small_vector<std::uint32_t, 32> shifts_of_; // by node: how many shift it along the axis that parts divide
    bool is_on_gpu_;
    double largest_array_ = 0; // the elements of the largest that the graph reads or writes

    [[nodiscard]] double elements_of(node_id id) const { return static_cast<double>(g_.shape_of(id).count()); }
    [[nodiscard]] double bytes_of(node_id id) const {
        return elements_of(id) * static_cast<double>(size_of(g_.nodes[id].of));
    }

    /// An operation on 8 bytes takes twice as long as one on 4.
    [[nodiscard]] double width_of(node_id id) const {
        return static_cast<double>(std::max<std::size_t>(size_of(g_.nodes[id].of) / sizeof(float), 1));
    }

    [[nodiscard]] formula_cost cost_of_loading(node_id id) const {
        if (g_.shape_of(id).rank == 0) return {.nodes = 1}; // a kernel loads a single value only once
        return {.work = tuning::load_work * width_of(id), .loads = 1, .nodes = 1, .bytes = bytes_of(id)};
    }

    [[nodiscard]] double own_work(node_id id) const {
        switch (g_.nodes[id].kind) {
        case array_op::builtin: return g_.attributes<builtin_attributes>(id).row->cost * width_of(id);
        case array_op::call: return work_of(*g_.attributes<call_attributes>(id).callee) * width_of(id);
        case array_op::search: return tuning::heavy_work;
        case array_op::convert: return 1;
        default: return 0;
        }
    }

    [[nodiscard]] formula_cost cost_of(node_id id) const {
        const array_node& n = g_.nodes[id];
        if (n.kind == array_op::data) return cost_of_data(id);
        if (is_costly(n.kind) || is_write(n.kind)) return cost_of_costly(id);

        formula_cost cost{.work = own_work(id),
                          .nodes = static_cast<double>(source_size(g_, id)),
                          .has_position = n.kind == array_op::position};
        for (std::size_t k = 0; k < n.in.size(); ++k)
            if (n.in[k] != no_node && row_of(n.kind).inputs[k] != input_use::from_memory) add_share(cost, id, n.in[k]);

        const bool reads_at_random = n.kind == array_op::gather && g_.shape_of(n.in[0]).rank == 1;
        if (reads_at_random) cost.bytes += elements_of(id) * tuning::random_read_bytes;
        if (cost.reads_split_array && shifts_along_first_axis(id)) cost.halo_share += 1.0 / shifts_of_[n.in[0]];
        return cost;
    }

    [[nodiscard]] formula_cost cost_of_data(node_id id) const {
        formula_cost cost = cost_of_loading(id);
        const array_layout& layout = plans_.arrays[g_.array_of(id).array];
        cost.reads_split_array = layout.home == no_part && layout.size() > 0;
        return cost;
    }

    /// Whether a node is a shift or a slice that reads its source at a distance along the first axis.
    [[nodiscard]] bool shifts_along_first_axis(node_id id) const {
        const array_op kind = g_.nodes[id].kind;
        if (kind == array_op::shift) return g_.attributes<shift_attributes>(id).distances[0] != 0;
        if (kind != array_op::view) return false;
        const view_attributes::route first = g_.attributes<view_attributes>(id).routes[0];
        return first.driver == 0 && first.offset != 0;
    }

    /// A costly node is never computed twice, so its readers pay as for a load. It may still make their kernel long.
    [[nodiscard]] formula_cost cost_of_costly(node_id id) const {
        formula_cost cost = cost_of_loading(id);
        cost.has_costly_node = true;
        cost.has_row_reduction = readings_[id].joins_rows;
        cost.nodes = tuning::costly_node_size;
        for (const node_id input : g_.nodes[id].in) {
            if (input == no_node) continue;
            cost.nodes += costs_[input].nodes * share_of_one_use(input);
            cost.depth = std::max(cost.depth, costs_[input].depth + 1);
        }
        return cost;
    }

    /// Several uses of a node in one reading compute it only once, so each bears a share of its cost.
    [[nodiscard]] double share_of_one_use(node_id id) const {
        return static_cast<double>(readings_[id].count) / std::max(readings_[id].uses, 1U);
    }

    void add_share(formula_cost& total, node_id reader, node_id input) const {
        const formula_cost& cost = costs_[input];
        const double share = share_of_one_use(input);
        total.nodes += share * cost.nodes;
        total.depth = std::max(total.depth, cost.depth + 1);
        total.has_costly_node = total.has_costly_node || cost.has_costly_node;
        total.has_row_reduction = total.has_row_reduction || cost.has_row_reduction;
        total.has_position = total.has_position || cost.has_position;
        total.reads_split_array = total.reads_split_array || cost.reads_split_array;
        total.halo_share += share * cost.halo_share;

        const bool is_same_everywhere = g_.shape_of(input).rank == 0 && !cost.has_position;
        if (is_same_everywhere || g_.shape_of(input).count() == 0) return;
        total.work += share * cost.work;
        total.loads += share * cost.loads;

        // Further readings in one kernel find their data in the cache, and a slice reads only some of its source.
        const double share_of_bytes = static_cast<double>(readings_[input].kernels) / readings_[input].uses;
        total.bytes += share_of_bytes * cost.bytes * std::min(elements_of(reader) / elements_of(input), 1.0);
    }

    [[nodiscard]] bool can_be_stored(node_id id) const {
        const array_op kind = g_.nodes[id].kind;
        const shape& size = g_.shape_of(id);
        const bool is_array = size.rank > 0 && size.count() > 0 && kind != array_op::argument;
        if (!is_array || row_of(kind).group == op_class::leaf) return false;

        // Along an axis that stretches, a position counts the indices of whatever reads the node.
        if (size.stretch != 0 && costs_[id].has_position) return false;

        // Storing would compute elements that nothing reads. Those may be very many, or have bad indices.
        const bool is_wholly_read = readings_[id].elements >= elements_of(id);
        return is_wholly_read || costs_[id].nodes > tuning::most_partly_read_nodes || is_too_deep(id);
    }

    [[nodiscard]] bool is_too_deep(node_id id) const { return costs_[id].depth > tuning::most_formula_depth; }

    void store(node_id id, const char* reason) {
        plans_.facts[id].is_chosen = true;
        plans_.facts[id].why_chosen = reason;
    }

    /// Null if the node should not be stored.
    [[nodiscard]] const char* reason_to_store(node_id id) const {
        const array_op kind = g_.nodes[id].kind;
        if (kind == array_op::copy) return "a write changes it";
        if (!is_assigned_.empty() && is_assigned_[id] != 0 && stays_in_its_container(id))
            return "the program assigns it";
        if (!can_be_stored(id)) return nullptr;
        if (costs_[id].nodes > tuning::most_formula_nodes) return "its formula is too long for one kernel";
        if (is_too_deep(id)) return "its formula is nested too deeply for one kernel";
        if (is_costly(kind) || is_write(kind)) return nullptr;
        if (would_bloat_kernels(id)) return "repeating it for each reading would make a kernel too long";
        if (is_heavy_and_shared(id)) return "it is slow to compute, and several kernels read it";
        if (is_slow_factor(id)) return "a product would compute it again for each tile";
        return storing_saves_time(id) ? "that is quicker than computing it for each reading" : nullptr;
    }

    /// Whether a value that the program assigns should be stored, although a formula like it would not.
    [[nodiscard]] bool stays_in_its_container(node_id id) const {
        const formula_cost& cost = costs_[id];
        const node_readings& readings = readings_[id];
        if (row_of(g_.nodes[id].kind).group == op_class::leaf) return false; // a copy, or a number
        if (readings.is_read_irregularly || cost.nodes > tuning::most_forwarded_nodes) return true;
        if (!cost.has_costly_node) return false;

        // The costly node would be stored in its place. A reduction's own statement can share a pass with others.
        return readings.count > 1 || g_.shape_of(id).rank == 0;
    }

    /// Nested stencils multiply the size of a kernel, and so the time to build it.
    [[nodiscard]] bool would_bloat_kernels(node_id id) const {
        const formula_cost& cost = costs_[id];
        const double count = readings_[id].count;
        const bool multiplies_loads = count > 1 && cost.loads > 2 && count * cost.loads > tuning::most_nested_loads;
        const bool repeats_long_formula =
            cost.nodes > tuning::short_formula_nodes && (count - 1) * cost.nodes > tuning::most_repeated_nodes;
        return multiplies_loads || repeats_long_formula;
    }

    /// Such a formula is slow to build too, so it is stored however small the arrays are.
    [[nodiscard]] bool is_heavy_and_shared(node_id id) const {
        return readings_[id].kernels > 1 && costs_[id].work >= tuning::heavy_work * width_of(id);
    }

    /// A product's kernel has no time or registers to spare while it fills its tiles.
    [[nodiscard]] bool is_slow_factor(node_id id) const {
        const bool is_heavy = costs_[id].work >= tuning::light_work * width_of(id);
        return readings_[id].is_tiled && is_heavy && g_.shape_of(id).count() <= tuning::most_stored_elements;
    }

    /// The positions of one reading at which a node's work can hide. Only broadcasting makes more positions than any
    /// array has elements, and those wait for no memory. They still hide a light formula, which a tile computes once.
    [[nodiscard]] double waiting_positions(node_id id) const {
        const double positions = readings_[id].elements / readings_[id].count;
        const bool is_light = costs_[id].work < tuning::light_work * width_of(id);
        return is_light ? positions : std::min(positions, largest_array_);
    }

    /// What storing a stencil saves in exchanges of halos, as a number of launches. Storing only a piece of a stencil
    /// saves none: each piece would get an exchange of its own, where one serves for all.
    [[nodiscard]] double launches_saved_in_exchanges(node_id id) const {
        const formula_cost& cost = costs_[id];
        const bool is_whole_stencil = cost.loads > 1 && cost.halo_share > 0.99;
        if (!is_whole_stencil) return 0;
        const double exchanges = readings_[id].kernels - 1;
        return exchanges * tuning::exchange_cost_in_launches * static_cast<double>(plans_.devices.size);
    }

    [[nodiscard]] bool storing_saves_time(node_id id) const {
        const formula_cost& cost = costs_[id];
        const node_readings& readings = readings_[id];
        // Storing would take the reduction out of its reader's kernel, and so cost another pass over the rows.
        if (cost.has_row_reduction && readings.kernels == 1) return false;

        const double work_per_byte = is_on_gpu_ ? tuning::gpu_work_per_byte : tuning::cpu_work_per_byte;
        const double launch = is_on_gpu_ ? tuning::gpu_launch_work : tuning::cpu_launch_work;

        // A stored node would be loaded in each reading, so only the rest of its work is saved. And a kernel waits for
        // memory anyway, at least for about half of this node's size at each position. Work hides in that time.
        const double repeated_work = (readings.elements - elements_of(id)) * (cost.work - cost_of_loading(id).work);
        const double positions = waiting_positions(id) * readings.kernels;
        const double hidden_work = positions * static_cast<double>(size_of(g_.nodes[id].of)) / 2 * work_per_byte;
        const double saved_work = std::max(repeated_work - hidden_work, 0.0);
        const double saved_bytes = (readings.kernels - 1) * cost.bytes;
        const double added_bytes = (readings.kernels + 1) * bytes_of(id);
        const double saved_exchanges = launches_saved_in_exchanges(id) * launch;
        return saved_work + saved_bytes * work_per_byte + saved_exchanges > added_bytes * work_per_byte + launch;
    }

    /// A costly node with several readings is stored, and so is one within a formula that is computed several times.
    void store_repeated_costly_nodes() {
        small_vector<char, 64> is_repeated(g_.nodes.size());
        for (auto id = static_cast<node_id>(g_.nodes.size()); id-- > 0;) {
            const bool repeats = is_repeated[id] != 0 || readings_[id].count > 1;
            if (!repeats || plans_.facts[id].is_chosen) continue;
            const array_node& n = g_.nodes[id];
            if (is_costly(n.kind) || is_write(n.kind)) {
                store(id, "it is costly, and is read more than once");
                continue;
            }
            for (const node_id input : n.in)
                if (input != no_node) is_repeated[input] = 1;
        }
    }
};

/// Sets `is_chosen` in the facts of the nodes that are to be stored.
inline void choose_stored(planner& plans, std::span<const char> is_assigned = {}) {
    storing_choice(plans, is_assigned).choose();
}

} // namespace fusel::detail
