#pragma once

// The rule of a reduction along an axis. It runs in one of four places:
//
// - Along the rows of the kernel that needs it. The work-items of a row compute it together, and go on with the result.
// - As a loop within each work-item of that kernel, if it is short.
// - In a kernel of its own, which it shares with its siblings.
// - In tiles, if it is a contraction; see find_contraction.hpp.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/find_contraction.hpp>
#include <fusel/plan/rows.hpp>
#include <fusel/plan/store_node.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

/// What is known of a reduction along an axis, whichever kernel needs it.
struct line_reduction {
    planner& plans;
    node_id id, source;
    const shape& terms; ///< the source's shape
    std::size_t axis, length, results;
    memory_walk walk; ///< of the source

    line_reduction(planner& owner, node_id reduction)
        : plans(owner), id(reduction), source(owner.g.nodes[id].in[0]), terms(owner.g.shape_of(source)),
          axis(owner.g.attributes<reduce_attributes>(id).axis), length(terms.extents[axis]),
          results(owner.g.shape_of(id).count()), walk(owner.walks.of(source)) {}

    [[nodiscard]] const device_traits& device() const { return plans.devices.traits(plans.devices.lead); }

    [[nodiscard]] bool needs_earlier_reduction() const { return plans.facts[id].costly_depth > 1; }

    /// Whether the terms are at least `factor` times as many as the elements in memory, as after broadcasting.
    [[nodiscard]] bool rereads_memory(std::size_t factor) const { return terms.count() / factor >= walk.elements; }

    /// Whether the terms of one result are the nearest neighbours in memory.
    [[nodiscard]] bool runs_along_memory() const {
        for (std::size_t other = 0; other < terms.rank; ++other)
            if (terms.extents[other] > 1 && walk.steps[other] > 0 && walk.steps[other] < walk.steps[axis]) return false;
        return walk.steps[axis] > 0 || walk.elements == 0;
    }

    /// Whether a kernel of its own would have work for its tiles, which span the reduced axis and one other.
    [[nodiscard]] bool fills_tiles() const {
        if (terms.rank < 3 || length == 1) return length > 1;
        const axis_order order = plans.walks.best_order(source);
        const std::size_t last = order[terms.rank - 1];
        const std::size_t other = last == axis ? order[terms.rank - 2] : last;
        return length * terms.extents[other] >= std::min(tuning::least_tiled_plane, terms.count());
    }

    /// Whether the lines are so short or so many that none needs to be shared among work-groups.
    [[nodiscard]] bool fills_device(bool in_columns) const {
        if (!in_columns) return length <= tuning::lone_row || results >= device().compute_units;
        if (length <= tuning::lone_column) return true;
        if (!device().gpu_schedule) return walk.elements <= tuning::lone_row;
        return results >= device().compute_units * tuning::gpu_items_per_unit / tuning::gpu_column_lanes / 2;
    }

    /// Whether a kernel may reduce along its own axis number `row_axis`, of `rank`. Parts divide the first axis.
    [[nodiscard]] bool suits_rows(std::size_t row_axis, std::size_t rank) const {
        const bool lies_on_one_part = row_axis > 0 || plans.devices.size == 1;
        return lies_on_one_part && fills_device(row_axis + 1 < rank);
    }

    /// A CPU fills its vectors better with many results than with one short line. That needs a kernel for the length.
    [[nodiscard]] bool suits_cpu_loop() const {
        return !device().gpu_schedule && length <= tuning::cpu_short_loop &&
               terms.count() >= tuning::cpu_chunk_elements;
    }
};

/// Adds a reduction along an axis to the kernel that needs it, where that pays.
class axis_fusion {
public:
    axis_fusion(recorder& record, node_id id, const frame& f)
        : record_(record), kernel_(record.kernel), frame_(f), reduction_(record.plans, id) {}

    /// The reduction's value, or `no_value` if it should have a kernel of its own.
    value_id join() {
        if (reduction_.length == 0 || kernel_.positions().empty()) return no_value;
        const bool may_have_rows = record_.takes_rows && record_.loops == 0;
        const std::size_t free = may_have_rows ? free_axis() : no_axis;

        if (can_reduce_along(free)) return along_rows(free, free + 1 < kernel_.domain.rank);
        if (deserves_own_kernel()) return no_value;
        if (suits_loop()) return as_loop();
        if (can_add_axis(free)) return along_new_axis();
        return no_value;
    }

    /// Gives a kernel over the results one more axis, for the terms.
    value_id along_new_axis() {
        kernel_.domain.add_axis(reduction_.length);
        return along_rows(kernel_.domain.rank - 1, !reduction_.runs_along_memory());
    }

private:
    recorder& record_;
    pass& kernel_;
    const frame& frame_;
    line_reduction reduction_;

    [[nodiscard]] bool has_rows() const { return kernel_.family() == pass_family::rows; }

    /// The one axis of the kernel that the result does not run along. It is the kernel's rank if the result runs along
    /// all, and `no_axis` if several are free or the result is read at other indices than the kernel's own.
    std::size_t free_axis() {
        const shape& size = record_.g.shape_of(reduction_.id);
        const shape& domain = kernel_.domain;
        const coordinates positions = kernel_.pass_coordinates();
        std::array<bool, max_rank> is_taken{};
        for (std::size_t k = 0; k < size.rank; ++k) {
            if (size.extents[k] == 1) continue;
            std::size_t axis = 0;
            while (axis < domain.rank && positions[axis] != frame_.at[k]) ++axis;
            if (axis == domain.rank || is_taken[axis]) return no_axis;
            is_taken[axis] = true;
        }

        std::size_t free = domain.rank;
        for (std::size_t axis = 0; axis < domain.rank; ++axis) {
            if (is_taken[axis] || domain.extents[axis] == 1) continue;
            if (free != domain.rank || domain.rank < 2) return no_axis;
            free = axis;
        }
        return free;
    }

    /// Whether the kernel's free axis can serve as the reduced one, as it does in a softmax.
    [[nodiscard]] bool can_reduce_along(std::size_t free) const {
        if (free >= kernel_.domain.rank || kernel_.domain.extents[free] != reduction_.length) return false;
        if (has_rows()) return free == kernel_.reduced; // a kernel has only one axis of rows
        return reduction_.suits_rows(free, kernel_.domain.rank);
    }

    /// A reduction that is only stored gains nothing by joining, and its own kernel is tuned for it.
    [[nodiscard]] bool deserves_own_kernel() const {
        if (reduction_.id != record_.only_value) return false;
        if (reduction_.needs_earlier_reduction()) return false; // the two can share a row in registers
        if (!reduction_.fills_tiles()) return false;
        if (reduction_.suits_cpu_loop() && suits_loop()) return false;

        // A short loop over data that stays in the cache is quicker than tiles.
        return reduction_.length > tuning::short_loop || !reduction_.rereads_memory(2);
    }

    [[nodiscard]] bool suits_loop() const {
        // A contraction's terms are far too many to store, and its patches share what they repeat.
        const bool is_within_tiles = kernel_.family() == pass_family::gemm && record_.takes_loops;
        if (is_within_tiles && reduction_.length <= tuning::short_loop) return true;

        const bool would_repeat_results = kernel_.domain.count() > reduction_.results / record_.repeats;
        if (!record_.takes_loops || would_repeat_results) return false;

        const bool has_one_home = record_.plans.has_one_home();
        if (!record_.is_reducing)
            return has_one_home && (reduction_.length <= tuning::short_loop || reduction_.suits_cpu_loop());

        // Within another reduction, a longer loop pays, since it saves a large temporary.
        const bool parts_divide_axis =
            !has_one_home && record_.plans.walks.best_order(reduction_.source)[0] == reduction_.axis;
        if (parts_divide_axis) return false;
        const bool has_cheap_loads = !reduction_.runs_along_memory() || reduction_.rereads_memory(4);
        return reduction_.length <= (has_cheap_loads ? tuning::cached_loop : tuning::nested_loop);
    }

    [[nodiscard]] bool can_add_axis(std::size_t free) const {
        const bool runs_over_results = free == kernel_.domain.rank && free != no_axis;
        return runs_over_results && !has_rows() && record_.plans.has_one_home() &&
               reduction_.fills_device(!reduction_.runs_along_memory());
    }

    /// The frame of the terms, whose index along the reduced axis is `index`.
    [[nodiscard]] frame frame_of_terms(map_id index) const {
        frame inner{{}, &reduction_.terms};
        for (std::size_t axis = 0, result_axis = 0; axis < reduction_.terms.rank; ++axis)
            inner.at[axis] = axis == reduction_.axis ? index : frame_.at[result_axis++];
        return inner;
    }

    value_id along_rows(std::size_t axis, bool in_columns) {
        if (!has_rows()) kernel_.in_columns = in_columns;
        kernel_.schedule = row_schedule;
        kernel_.reduced = axis;
        const frame terms = frame_of_terms(kernel_.position(axis, reduction_.length));
        return kernel_.code.add(record_.reduction_of(reduction_.id, terms, reduction_.length));
    }

    value_id as_loop() {
        const std::size_t length = reduction_.length;
        const map_id counter = kernel_.counter(record_.loops++, length);
        record_.repeats *= length;
        kernel_.effort = std::max(kernel_.effort, record_.repeats);
        node loop = record_.reduction_of(reduction_.id, frame_of_terms(counter), length);
        record_.repeats /= length;

        loop.kind = op::loop;
        loop.slot = loop_slot(--record_.loops, length);
        if (const reduction* cheaper = loop.defined_by<reduction>().short_form) loop.definition = cheaper;
        return kernel_.code.add(loop);
    }
};

/// Many small planes would leave tiles mostly empty, so they become the rows of a pass over the results.
inline bool has_small_planes(const line_reduction& reduction) {
    const bool has_planes = reduction.terms.rank > 2 && reduction.terms.count() > 0;
    return has_planes && reduction.plans.has_one_home() && !reduction.fills_tiles() &&
           reduction.fills_device(!reduction.runs_along_memory());
}

inline void compute_as_rows(planner& plans, node_id id) {
    const shape& size = plans.g.shape_of(id);
    const type of = plans.g.nodes[id].of;
    pass kernel(plans, size);
    recorder record(plans, kernel);
    const frame everywhere = kernel.everywhere();
    const value_id value = axis_fusion(record, id, everywhere).along_new_axis();

    const array_layout& result = plans.temporary_on(plans.devices.lead, size_of(of), size.count());
    kernel.write(op::store, {&result, of, kernel.strided(everywhere.at, size.rank, dense_strides(size))}, value);
    plan_stores(kernel);
    plans.keep(id, result, dense_strides(size));
}

/// The results of a pass lie in the order of its axes, which need not be that of the expression's.
inline strides strides_of_results(const pass& kernel) {
    const std::size_t reduced_axis = kernel.order[kernel.reduced];
    const strides dense = dense_strides(kernel.domain.without(kernel.reduced));
    strides layout;
    for (std::size_t k = 0, kept = 0; k < kernel.domain.rank; ++k) {
        const std::size_t axis = kernel.order[k];
        if (axis != reduced_axis) layout.steps[axis > reduced_axis ? axis - 1 : axis] = dense.steps[kept++];
    }
    return layout;
}

inline void compute_axis_reduction(planner& plans, node_id id) {
    if (const auto all = find_contractions(plans, id); !all.empty()) {
        contraction_plan(plans, all[0]).compute({all.data(), all.size()});
        return;
    }
    const line_reduction reduction(plans, id);
    if (has_small_planes(reduction)) {
        compute_as_rows(plans, id);
        return;
    }

    pass kernel(plans, reduction.terms, plans.walks.best_order(reduction.source));
    while (kernel.order[kernel.reduced] != reduction.axis) ++kernel.reduced;
    recorder record(plans, kernel);
    const small_vector<node_id> siblings = plans.with_siblings(id);
    small_vector<value_id> values;
    for (const node_id sibling : siblings)
        values.push_back(kernel.code.add(record.reduction_of(sibling, kernel.everywhere(), reduction.length)));

    const small_vector<const array_layout*> results = plan_axis_reductions(kernel, values);
    for (std::size_t k = 0; k < siblings.size(); ++k) plans.keep(siblings[k], *results[k], strides_of_results(kernel));
}

/// Within another reduction, a contraction either runs as a loop or is stored. Tiles are many times quicker for a deep
/// product, but its results may be far more than any array of the program has.
inline bool is_worth_storing(const array_graph& g, const contraction& inner) {
    const bool is_deep_product = inner.is_product() && inner.terms.count() >= tuning::least_stored_terms;
    return is_deep_product && g.shape_of(inner.id).count() <= tuning::most_stored_elements;
}

inline value_id join_axis_reduction(recorder& record, node_id id, const frame& f) {
    const auto all = find_contractions(record.plans, id);
    if (all.empty()) return axis_fusion(record, id, f).join();
    if (record.is_reducing) return is_worth_storing(record.g, all[0]) ? no_value : axis_fusion(record, id, f).join();
    return all.size() == 1 ? contraction_plan(record.plans, all[0]).join(record, f) : no_value;
}

inline bool axis_reduction_suits_rows(planner& plans, node_id id) {
    const line_reduction reduction(plans, id);
    const axis_order order = plans.walks.best_order(reduction.source);
    std::size_t row_axis = 0;
    while (order[row_axis] != reduction.axis) ++row_axis;
    return reduction.suits_rows(row_axis, reduction.terms.rank);
}

inline constexpr planning_rule axis_reduction_rule{
    .join = join_axis_reduction, .compute = compute_axis_reduction, .suits_rows = axis_reduction_suits_rows};

} // namespace fusel::detail
