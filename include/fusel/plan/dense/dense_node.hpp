#pragma once

// Every input and result of a node of dense linear algebra is a *stack*: it has three axes, the first of which numbers
// the matrices. The parts share whole matrices, so a single one is on the lead part. A rule gets its inputs there,
// makes room for its results, and then plans each part's steps.

#include <fusel/plan/dense/dense_steps.hpp>
#include <fusel/plan/store_node.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace fusel::detail {

/// The first matrix of each part, and then the number of all matrices. `by_weight` is where the context would cut
/// them, which stands unless there is only one matrix. That goes to the lead part.
inline std::vector<std::size_t> cuts_of_stack(std::vector<std::size_t> by_weight, std::size_t lead) {
    if (by_weight.back() != 1) return by_weight;
    for (std::size_t d = 0; d < by_weight.size(); ++d) by_weight[d] = d > lead ? 1 : 0;
    return by_weight;
}

/// The strides that show an array in the shape `to` without moving an element, if there are any. No extent may be 0.
FUSEL_DETAIL_COLD inline std::optional<strides> reshaped_strides(const strides& given, const shape& from,
                                                                 const shape& to) {
    strides layout{given.offset};
    std::size_t source_axis = from.rank;
    std::int64_t step = 0, run = 1; // so many evenly spaced elements have not been given to an axis yet
    for (std::size_t axis = to.rank; axis-- > 0;) {
        const auto extent = static_cast<std::int64_t>(to.extents[axis]);
        while (run % extent != 0) {
            if (from.extents[--source_axis] == 1) continue;
            if (run == 1) step = given.steps[source_axis];
            if (given.steps[source_axis] != step * run) return std::nullopt;
            run *= static_cast<std::int64_t>(from.extents[source_axis]);
        }
        layout.steps[axis] = step;
        step *= extent;
        run /= extent;
    }
    return layout;
}

/// Where a node's elements lie, if it is only a view of an array or of what gets stored anyway.
FUSEL_DETAIL_COLD inline std::optional<stored_node> find_in_memory(planner& plans, node_id id) {
    const array_graph& g = plans.g;
    const array_node& n = g.nodes[id];
    const planning_rule& rule = plans.rules[n.kind];
    const bool is_always_stored = n.kind == array_op::result || rule.always_stores();
    if (g.shape_of(id).rank == 0) return std::nullopt;
    if (is_always_stored || plans.facts[id].is_chosen) return plans.stored(id);

    if (n.kind == array_op::data) {
        const auto place = g.attributes<data_attributes>(id);
        if (plans.array_of(id).element_bytes != size_of(n.of)) return std::nullopt;
        return stored_node{&plans.array_of(id), {place.offset, {place.steps[0], place.steps[1]}}};
    }
    if (n.kind != array_op::view && n.kind != array_op::reshape) return std::nullopt;
    const std::optional<stored_node> source = find_in_memory(plans, n.in[0]);
    if (!source) return std::nullopt;

    const shape& from = g.shape_of(n.in[0]);
    if (n.kind == array_op::reshape) {
        const std::optional<strides> layout = reshaped_strides(source->layout, from, g.shape_of(id));
        return layout ? std::optional(stored_node{source->data, *layout}) : std::nullopt;
    }
    const auto view = g.attributes<view_attributes>(id);
    strides layout{source->layout.offset};
    for (std::size_t axis = 0; axis < from.rank; ++axis) {
        const view_attributes::route& route = view.routes[axis];
        if (from.stretches(axis)) continue;
        layout.offset += route.offset * source->layout.steps[axis];
        if (route.driver != no_axis) layout.steps[route.driver] += route.step * source->layout.steps[axis];
    }
    return stored_node{source->data, layout};
}

/// A stack in memory. No step is negative.
struct stored_stack {
    stored_node place{};
    std::size_t rows = 0, columns = 0;

    [[nodiscard]] stored_stack transposed() const {
        stored_stack other{place, columns, rows};
        std::swap(other.place.layout.steps[1], other.place.layout.steps[2]);
        return other;
    }
};

/// One part's matrices of a node, and the steps that work on them.
class dense_share : public dense_steps {
public:
    dense_share(plan_builder& builder, std::size_t part, type element, std::size_t first, std::size_t count)
        : dense_steps(builder, part, element), own_part_(part), first_(first), count_(count) {}

    /// This part's matrices of a stack; a block with no data if the stack has none.
    [[nodiscard]] matrix_block operator[](const stored_stack& stack) const {
        if (stack.place.data == nullptr) return {};
        const strides& layout = stack.place.layout;
        const auto step = [&](std::size_t axis) { return static_cast<std::size_t>(layout.steps[axis]); };
        const std::size_t start = static_cast<std::size_t>(layout.offset) + first_ * step(0);
        return {stack.place.data, start - stack.place.data->offsets[own_part_],
                count_,           stack.rows,
                stack.columns,    step(0),
                step(1),          step(2)};
    }

private:
    std::size_t own_part_, first_, count_;
};

/// What the rule of one node works with: its inputs in memory, room for its results, and each part's share of both.
class dense_node {
public:
    /// `matrices` is the input whose size decides how the parts share the stack.
    dense_node(planner& plans, node_id id, node_id matrices)
        : plans_(plans), id_(id), of_(plans.g.nodes[matrices].of),
          cuts_(cuts_of_stack(
              plans.devices.split(plans.g.shape_of(matrices).extents[0], plans.g.shape_of(matrices).without(0).count()),
              plans.devices.lead)) {}

    /// Uninitialised matrices, whose rows are contiguous.
    [[nodiscard]] FUSEL_DETAIL_COLD stored_stack new_stack(std::size_t rows, std::size_t columns, type element) const {
        const std::size_t pitch = dense_pitch(columns, element);
        std::vector<std::size_t> cuts = cuts_;
        for (std::size_t& cut : cuts) cut *= rows * pitch;
        const strides layout{0, {static_cast<std::int64_t>(rows * pitch), static_cast<std::int64_t>(pitch), 1}};
        return {{&plans_.temporary(size_of(element), cuts), layout}, rows, columns};
    }

    [[nodiscard]] stored_stack new_stack(std::size_t rows, std::size_t columns) const {
        return new_stack(rows, columns, of_);
    }

    /// A copy of an input, or of its transpose, that the steps may overwrite.
    [[nodiscard]] FUSEL_DETAIL_COLD stored_stack working_copy(node_id input, bool transposes = false) const {
        const shape& size = plans_.g.shape_of(input);
        const std::size_t rows = size.extents[1], columns = size.extents[2];
        const stored_stack copy = new_stack(transposes ? columns : rows, transposes ? rows : columns);
        const stored_stack with_axes_of_input = transposes ? copy.transposed() : copy;
        store_node(plans_, input, size, *copy.place.data, with_axes_of_input.place.layout);
        return copy;
    }

    /// An input that the steps only read. It is copied only if it is a formula, or lies on other parts.
    [[nodiscard]] FUSEL_DETAIL_COLD stored_stack input(node_id id) const {
        const shape& size = plans_.g.shape_of(id);
        const std::optional<stored_node> found = find_in_memory(plans_, id);
        if (!found || !suits_parts(*found, size)) return working_copy(id);
        return {*found, size.extents[1], size.extents[2]};
    }

    [[nodiscard]] bool needs_result(std::size_t number) const { return find_result(plans_, id_, number) != no_node; }

    /// Declares that `stack` holds the node's result of this number.
    void keep(std::size_t number, const stored_stack& stack) const {
        const node_id result = number == 0 ? id_ : find_result(plans_, id_, number);
        if (result != no_node) plans_.keep(result, *stack.place.data, stack.place.layout);
    }

    /// Calls `plan(share)` for each part that has any matrices.
    template <class Plan> void on_each_part(Plan plan) const {
        for (std::size_t part = 0; part < plans_.devices.size; ++part) {
            if (cuts_[part] == cuts_[part + 1]) continue;
            plan(dense_share(plans_, part, of_, cuts_[part], cuts_[part + 1] - cuts_[part]));
            plans_.flush(part);
        }
    }

private:
    planner& plans_;
    node_id id_;
    type of_;
    std::vector<std::size_t> cuts_;

    /// Whether each part already holds all elements of its own matrices, with no negative step.
    [[nodiscard]] bool suits_parts(const stored_node& found, const shape& size) const {
        const auto& steps = found.layout.steps;
        if (std::min({steps[0], steps[1], steps[2]}) < 0) return false;
        const auto index = [&](std::size_t matrix, std::size_t row, std::size_t column) {
            return found.layout.offset + static_cast<std::int64_t>(matrix) * steps[0] +
                   static_cast<std::int64_t>(row) * steps[1] + static_cast<std::int64_t>(column) * steps[2];
        };
        for (std::size_t part = 0; part < plans_.devices.size; ++part) {
            if (cuts_[part] == cuts_[part + 1]) continue;
            const interval needed{index(cuts_[part], 0, 0),
                                  index(cuts_[part + 1] - 1, size.extents[1] - 1, size.extents[2] - 1) + 1};
            if (!found.data->held(part, size_of(of_)).covers(needed)) return false;
        }
        return true;
    }
};

} // namespace fusel::detail
