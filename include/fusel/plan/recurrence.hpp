#pragma once

// The rule of a recurrence. It joins a kernel that reads it at the kernel's own positions, in any order of the axes,
// and forward or backward along its lines. That kernel then runs the lines, and computes its stores from their states.
// Otherwise the recurrence gets a kernel of its own.
//
// Parts divide a pass's first axis, and a line cannot be divided. So with several parts, the lines never lie along the
// first axis: a recurrence along that is computed with another axis first, and the exchange transposes what it reads.

#include <fusel/codegen/recurrence_kernel.hpp>
#include <fusel/plan/store_node.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace fusel::detail {

/// Chooses between the forms of `codegen/recurrence_kernel.hpp`. `size` is that of one launch, in its pass's order.
inline recurrence_settings choose_recurrence_form(const shape& size, std::size_t axis, const device_traits& device) {
    using form = recurrence_settings::form;
    const std::size_t length = size.extents[axis], lines = size.without(axis).count();
    std::size_t neighbouring_lines = 1;
    for (std::size_t later = axis + 1; later < size.rank; ++later) neighbouring_lines *= size.extents[later];
    const bool lines_are_neighbours = neighbouring_lines > 1;

    if (!device.gpu_schedule)
        return {.axis = axis,
                .direct_lines = lines_are_neighbours ? tuning::cpu_neighbouring_lines : tuning::cpu_distant_lines};

    const bool lines_fill_device = 2 * lines >= device.compute_units * tuning::gpu_items_per_unit;
    if (length <= tuning::gpu_short_recurrence || (lines_are_neighbours && lines_fill_device)) return {.axis = axis};
    if (lines_are_neighbours) return {.axis = axis, .kind = form::across_lines};
    return {.axis = axis, .kind = 2 * length < tuning::gpu_group ? form::along_short_lines : form::along_lines};
}

template <bool IsBackward> void schedule_recurrence(pass& work, division& divided) {
    for (launch_range& range : divided.ranges) {
        const shape size = shape_of_range(work, range);
        recurrence_settings settings = choose_recurrence_form(size, work.reduced, work.traits(range.part));
        settings.is_backward = IsBackward;

        variant form = variant_for(work, range);
        form.is_dense = false; // its kernel moves single elements, at any index
        form.transposed = form.aligned = {};
        prepare(work, range, form, recipe_of<generate_recurrence>(settings));
        range.grid.groups = divide_up(size.without(work.reduced).count(), range.kernel->tile);
    }
    launch_all(work, divided);
}

/// How a recurrence's lines lie in a kernel.
struct line_direction {
    std::size_t axis = 0; ///< of the pass
    bool is_backward = false;
};

/// Whether two nodes are states of one recurrence.
inline bool share_recurrence(const array_graph& g, node_id a, node_id b) {
    if (g.nodes[a].kind != g.nodes[b].kind || g.nodes[a].in != g.nodes[b].in) return false;
    const auto first = g.attributes<recurrence_attributes>(a), second = g.attributes<recurrence_attributes>(b);
    return static_cast<const function*>(first.step) == second.step && first.axis == second.axis;
}

/// Turns the kernel that is being recorded into one that runs this recurrence, whose node it reads in the frame `f`.
inline void add_recurrence_to(recorder& record, node_id id, const frame& f, line_direction lines) {
    const array_graph& g = record.g;
    const auto details = g.attributes<recurrence_attributes>(id);
    pass& kernel = record.kernel;
    record.takes_rows = record.takes_loops = false;
    kernel.schedule = {pass_family::recurrence,
                       lines.is_backward ? schedule_recurrence<true> : schedule_recurrence<false>};
    kernel.reduced = lines.axis;

    const frame of_inputs{f.at, &g.shape_of(id)};
    frame of_starts = of_inputs;
    if (const shape& size = g.shape_of(g.nodes[id].in[1]); size.rank > 0) {
        of_starts = {coordinates{}, &size};
        for (std::size_t axis = 0; axis < size.rank; ++axis)
            of_starts.at[axis] = f.at[axis < details.axis ? axis : axis + 1];
    }

    small_vector<value_id> arguments;
    for (const node_id start : g.arguments_of(g.nodes[id].in[1])) arguments.push_back(record.value(start, of_starts));
    for (const node_id input : g.arguments_of(g.nodes[id].in[0])) arguments.push_back(record.value(input, of_inputs));
    const value_id value = add_call(kernel.code, *details.step, arguments, g.nodes[id].of, details.state);
    kernel.code.values[value].kind = op::recurrence;
    record.recurrence = {id, f.at, value};
}

/// The value of a state of the recurrence that the kernel has.
inline value_id state_in(recorder& record, node_id id) {
    node state = record.kernel.code.values[record.recurrence.value];
    state.of = record.g.nodes[id].of;
    state.slot = record.g.attributes<recurrence_attributes>(id).state;
    return record.kernel.code.add(state);
}

/// The axis of a kernel that an index of this extent runs all along, if there is one.
inline std::optional<line_direction> whole_axis_of(const pass& kernel, map_id index, std::size_t extent) {
    const index_map& given = kernel.maps[index];
    const bool is_backward =
        given.kind == op::affine && given.own == affine_map{static_cast<std::int64_t>(extent) - 1, -1};
    const index_map& position = is_backward ? kernel.maps[given.parent] : given;
    if (position.kind != op::position) return std::nullopt;
    const auto axis = static_cast<std::size_t>(position.own.offset);
    if (kernel.domain.extents[axis] != extent) return std::nullopt;
    return line_direction{axis, is_backward};
}

/// How the lines lie in a kernel that reads each element of a recurrence once; nothing if it reads it otherwise.
inline std::optional<line_direction> lines_in(const pass& kernel, const frame& f, const shape& size,
                                              std::size_t along) {
    if (kernel.domain.rank != size.rank) return std::nullopt;
    std::optional<line_direction> lines;
    std::size_t seen_axes = 0; // a bit for each
    for (std::size_t axis = 0; axis < size.rank; ++axis) {
        const std::optional<line_direction> own = whole_axis_of(kernel, f.at[axis], size.extents[axis]);
        if (!own || (seen_axes >> own->axis & 1U) != 0) return std::nullopt;
        seen_axes |= std::size_t{1} << own->axis;
        if (axis == along) lines = own;
    }
    return lines;
}

/// The value of a state within the kernel that reads it, or `no_value` if the recurrence needs a kernel of its own. A
/// kernel runs at most one recurrence, and then no reduction.
inline value_id join_recurrence(recorder& record, node_id id, const frame& f) {
    const pass& kernel = record.kernel;
    if (record.recurrence.id != no_node) {
        const bool is_same = share_recurrence(record.g, id, record.recurrence.id) && f.at == record.recurrence.at;
        return is_same ? state_in(record, id) : no_value;
    }

    const bool has_reduction = record.loops > 0 || std::any_of(kernel.code.values.begin(), kernel.code.values.end(),
                                                               [](const node& n) { return n.kind == op::loop; });
    if (!record.takes_rows || kernel.family() != pass_family::plain || has_reduction) return no_value;

    const std::optional<line_direction> lines =
        lines_in(kernel, f, record.g.shape_of(id), record.g.attributes<recurrence_attributes>(id).axis);
    if (!lines || (lines->axis == 0 && record.plans.devices.size > 1)) return no_value;
    add_recurrence_to(record, id, f, *lines);
    return record.recurrence.value;
}

/// Stores a state, and those of the same recurrence that the statement needs too.
inline void compute_recurrence(planner& plans, node_id id) {
    const array_graph& g = plans.g;
    const std::size_t rank = g.shape_of(id).rank, along = g.attributes<recurrence_attributes>(id).axis;

    // A lone line gets an axis of extent 1 to be divided along.
    shape size = g.shape_of(id);
    axis_order order = same_order;
    const bool needs_other_first_axis = along == 0 && plans.devices.size > 1;
    if (needs_other_first_axis && rank == 1) size.add_axis(1);
    if (needs_other_first_axis) std::swap(order[0], order[1]);

    pass kernel(plans, size, order);
    recorder record(plans, kernel);
    const frame everywhere = kernel.everywhere();
    add_recurrence_to(record, id, everywhere, {needs_other_first_axis ? 1 : along});

    small_vector<node_id> states{id};
    for (const node_id other : plans.needed()) {
        if (other == id || plans.facts[other].is_planned()) continue;
        if (share_recurrence(g, id, other)) states.push_back(other);
    }
    for (const node_id state : states) {
        const type of = g.nodes[state].of;
        const strides in_memory = rank == 1 ? dense_strides(kernel.domain) : strides_of_new_array(kernel.domain, of);
        strides layout;
        for (std::size_t axis = 0; axis < size.rank; ++axis) layout.steps[order[axis]] = in_memory.steps[axis];
        const array_layout& result =
            plans.temporary_like(kernel.domain, of, static_cast<std::size_t>(in_memory.steps[0]));
        kernel.write(op::store, {&result, of, kernel.strided(everywhere.at, size.rank, layout)},
                     state_in(record, state));
        plans.keep(state, result, layout);
    }
    plan_stores(kernel);
}

inline constexpr planning_rule recurrence_rule{.join = join_recurrence, .compute = compute_recurrence};

} // namespace fusel::detail
