#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/recorder.hpp>
#include <fusel/plan/rows.hpp>
#include <fusel/plan/stores.hpp>

#include <algorithm>
#include <cstddef>

namespace fusel::detail {

/// Decides where a reduction along an axis runs: across the rows of the pass that needs it, as a loop of each of its
/// work-items, or in a pass of its own.
class axis_fusion {
public:
    axis_fusion(recorder& r, node_id id, const frame& f)
        : r_(r), s_(r.s), id_(id), f_(f), source_(r.g.shape_of(r.g.nodes[id].in[0])),
          axis_(static_cast<std::size_t>(r.g.numbers_of(id)[1])), length_(source_.extents[axis_]),
          rows_(r.g.shape_of(id).count()), walk_(walk_of(r.g, r.g.nodes[id].in[0])) {}

    static value_id record(recorder& r, node_id id, const frame& f) { return axis_fusion(r, id, f).choose_place(); }

    static void compute(planner& plans, node_id id) {
        if (compute_as_rows(plans, id)) return;
        const array_graph& g = plans.source;
        const node_id source = g.nodes[id].in[0];
        const auto axis = static_cast<std::size_t>(g.numbers_of(id)[1]);
        pass s(plans, g.shape_of(source), order_of(g, source));
        while (s.order[s.reduced] != axis) ++s.reduced;
        recorder r(plans, s);
        const small_vector<node_id> siblings = plans.with_siblings(id);
        small_vector<value_id> reductions;
        for (const node_id sibling : siblings)
            reductions.push_back(s.code.add(r.reduction_of(sibling, s.everywhere(), s.size.extents[axis])));
        const small_vector<const array_layout*> results = plan_axis_reductions(s, reductions);

        const strides dense = dense_strides(s.domain.without(s.reduced));
        strides layout;
        for (std::size_t k = 0; k < s.domain.rank; ++k)
            if (k != s.reduced)
                layout.steps[s.order[k] - (s.order[k] > axis ? 1 : 0)] = dense.steps[k - (k > s.reduced ? 1 : 0)];
        for (std::size_t k = 0; k < siblings.size(); ++k) plans.keep(siblings[k], *results[k], layout);
    }

private:
    recorder& r_;
    pass& s_;
    node_id id_;
    const frame& f_;
    const shape& source_;
    std::size_t axis_, length_, rows_;
    memory_walk walk_;

    /// Many small planes are rows of a pass over the results.
    static bool compute_as_rows(planner& plans, node_id id) {
        const shape& size = plans.source.shape_of(id);
        if (size.rank < 2 || !plans.has_one_home()) return false;
        pass s(plans, size);
        recorder r(plans, s);
        const frame f = s.everywhere();
        axis_fusion own(r, id, f);
        if (own.source_.count() == 0 || own.fills_tiles() || !own.fills_devices(!own.is_fastest())) return false;
        s.domain.add_axis(own.length_);
        const value_id value = own.along_rows(size.rank, !own.is_fastest());
        const type of = plans.source.nodes[id].of;
        const array_layout& result = plans.temporary_on(plans.devices.lead, size_of(of), size.count());
        s.write(op::store, {&result, of, s.strided(f.at, size.rank, dense_strides(size))}, value);
        plan_stores(s);
        plans.keep(id, result, dense_strides(size));
        return true;
    }

    value_id choose_place() {
        if (length_ == 0 || s_.positions().empty()) return no_value;
        const std::size_t free = r_.takes_rows && r_.loops == 0 ? free_axis() : no_axis;
        const bool has_rows = s_.family() == pass_family::rows;
        if (free < s_.domain.rank && s_.domain.extents[free] == length_ &&
            (has_rows ? free == s_.reduced
                      : (free > 0 || s_.out->devices.size == 1) && fills_devices(free + 1 < s_.domain.rank)))
            return along_rows(free, free + 1 < s_.domain.rank);
        // A reduction that is only stored has a kernel of its own.
        if (id_ == r_.root && r_.plans.facts[id_].depth == 1 && fills_tiles() && !(suits_cpu_loop() && is_loop()) &&
            (length_ > tuning::short_loop || source_.count() / 2 < walk_.elements))
            return no_value;
        if (is_loop()) return as_loop();
        if (free != s_.domain.rank || free == no_axis || has_rows || !r_.plans.has_one_home() ||
            !fills_devices(!is_fastest()))
            return no_value;
        s_.domain.add_axis(length_);
        return along_rows(free, !is_fastest());
    }

    /// The one axis of the pass that the result does not run along; the rank if it runs along all; else `no_axis`.
    std::size_t free_axis() {
        const shape& size = r_.g.shape_of(id_);
        const coordinates positions = s_.pass_coordinates();
        std::size_t taken = 0, free = s_.domain.rank;
        for (std::size_t k = 0; k < size.rank; ++k) {
            if (size.extents[k] == 1) continue;
            std::size_t axis = 0;
            while (axis < s_.domain.rank && positions[axis] != f_.at[k]) ++axis;
            if (axis == s_.domain.rank || (taken >> axis & 1U) != 0) return no_axis;
            taken |= std::size_t{1} << axis;
        }
        for (std::size_t axis = 0; axis < s_.domain.rank; ++axis) {
            if ((taken >> axis & 1U) != 0 || s_.domain.extents[axis] == 1) continue;
            if (free != s_.domain.rank) return no_axis;
            free = axis;
        }
        return free < s_.domain.rank && s_.domain.rank < 2 ? no_axis : free;
    }

    /// Whether neighbours along the axis are the nearest in memory.
    [[nodiscard]] bool is_fastest() const {
        for (std::size_t axis = 0; axis < source_.rank; ++axis)
            if (source_.extents[axis] > 1 && walk_.steps[axis] > 0 && walk_.steps[axis] < walk_.steps[axis_])
                return false;
        return walk_.steps[axis_] > 0 || walk_.elements == 0;
    }

    /// Whether that kernel has work for its tiles, which span the reduced axis and one other.
    [[nodiscard]] bool fills_tiles() const {
        if (source_.rank < 3 || length_ == 1) return length_ > 1;
        const axis_order order = order_of(r_.g, r_.g.nodes[id_].in[0]);
        const std::size_t other = order[source_.rank - (order[source_.rank - 1] == axis_ ? 2 : 1)];
        return length_ * source_.extents[other] >= std::min(tuning::least_tiled_plane, source_.count());
    }

    /// Whether the rows are short or many, so that none needs to be shared among work-groups.
    [[nodiscard]] bool fills_devices(bool in_columns) const {
        const device_traits& device = s_.traits(s_.out->devices.lead);
        if (length_ <= (in_columns ? tuning::lone_column : tuning::lone_row)) return true;
        if (!in_columns) return rows_ >= device.compute_units;
        return device.gpu_schedule
                   ? rows_ >= device.compute_units * tuning::gpu_items_per_unit / tuning::gpu_column_lanes / 2
                   : walk_.elements <= tuning::lone_row;
    }

    /// A CPU fills its vectors better with many results than with one short row. That needs a kernel for the length.
    [[nodiscard]] bool suits_cpu_loop() const {
        return !s_.traits(s_.out->devices.lead).gpu_schedule && length_ <= tuning::cpu_short_loop &&
               source_.count() >= tuning::cpu_chunk_elements;
    }

    [[nodiscard]] bool is_loop() const {
        if (!r_.takes_loops || s_.domain.count() > rows_ / r_.repeats)
            return false; // each result would be computed again
        if (!r_.is_reducing) return (length_ <= tuning::short_loop || suits_cpu_loop()) && r_.plans.has_one_home();
        if (!r_.plans.has_one_home() && order_of(r_.g, r_.g.nodes[id_].in[0])[0] == axis_)
            return false; // the parts divide it
        return length_ <=
               (!is_fastest() || source_.count() / 4 >= walk_.elements ? tuning::cached_loop : tuning::nested_loop);
    }

    [[nodiscard]] frame source_frame(map_id index) const {
        frame inner{{}, &source_};
        for (std::size_t axis = 0; axis < source_.rank; ++axis)
            inner.at[axis] = axis == axis_ ? index : f_.at[axis - (axis > axis_ ? 1 : 0)];
        return inner;
    }

    value_id along_rows(std::size_t axis, bool in_columns) {
        if (s_.family() == pass_family::plain) s_.in_columns = in_columns;
        s_.schedule = row_schedule;
        s_.reduced = axis;
        return s_.code.add(r_.reduction_of(id_, source_frame(s_.position(axis, length_)), length_));
    }

    value_id as_loop() {
        const map_id counter = s_.counter(r_.loops++, length_);
        r_.repeats *= length_;
        s_.effort = std::max(s_.effort, r_.repeats);
        node n = r_.reduction_of(id_, source_frame(counter), length_);
        r_.repeats /= length_;
        n.kind = op::loop;
        n.slot = loop_slot(--r_.loops, length_);
        if (const reduction* cheaper = n.defined_by<reduction>().short_form) n.definition = cheaper;
        return s_.code.add(n);
    }
};

} // namespace fusel::detail
