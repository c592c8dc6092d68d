#pragma once

#include <fusel/plan/store_node.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// A gather of few elements from a source that lies on several parts. The indices travel, not the source: each part
/// reads its own range at all of them, and the pass that needs an element takes it from the part that had it.
class sparse_gather {
public:
    sparse_gather(planner& plans, node_id id)
        : plans_(plans), id_(id), node_(plans.g.nodes[id]), source_(plans.g.shape_of(node_.in[0])),
          indices_(plans.g.shape_of(id)), cuts_(plans.devices.split(source_.count(), 1)) {}

    /// `chosen` is the index into the source, within its extent.
    value_id read(pass& kernel, const frame& f, map_id chosen) const {
        if (!pays() || source_checks_indices()) return no_value;
        if (plans_.facts[id_].candidates == nullptr) plans_.facts[id_].candidates = &candidates();
        const array_layout& all = *plans_.facts[id_].candidates;

        value_id value = no_value;
        for (std::size_t d = 0; d < all.parts(); ++d) {
            if (all.part_size(d) == 0) continue;
            const map_id index = kernel.affine(f.at[0], {all.held(d, size_of(node_.of)).begin, 1});
            const value_id own = kernel.read(op::load, all, node_.of, index, f.in_epilogue());
            const value_id lies_earlier = kernel.inside(kernel.bounded(op::clamp, chosen, cut(d)));
            value =
                value == no_value ? own : kernel.code.apply(*interned<choose>(), node_.of, lies_earlier, value, own);
        }
        return value;
    }

private:
    planner& plans_;
    node_id id_;
    const array_node& node_;
    const shape &source_, &indices_;
    std::vector<std::size_t> cuts_; // of the source

    [[nodiscard]] boundary_rule boundary_of(node_id gather) const {
        return plans_.g.attributes<gather_attributes>(gather).boundary;
    }

    [[nodiscard]] std::int64_t cut(std::size_t d) const { return static_cast<std::int64_t>(cuts_[d]); }

    [[nodiscard]] bool pays() const {
        constexpr std::size_t least_source = 4096;
        const bool gathers_from_line = source_.rank == 1 && indices_.rank == 1 && indices_.stretch == 0;
        if (plans_.has_one_home() || !gathers_from_line || indices_.count() == 0) return false;
        const std::size_t held = plans_.walks.of(node_.in[0]).elements;
        return held >= least_source && indices_.count() < held / 4 / plans_.devices.size;
    }

    /// Each part also reads elements that nobody asked for. In a source that checks indices, those could raise an
    /// error.
    [[nodiscard]] bool source_checks_indices() const {
        node_walk walk(plans_.g);
        walk.reach(node_.in[0]);
        for (node_id id = walk.next_needed(); id != no_node; id = walk.next_needed()) {
            const array_op kind = plans_.g.nodes[id].kind;
            const bool is_checked_gather = kind == array_op::gather && boundary_of(id) == boundary_rule::check;
            if (is_checked_gather || kind == array_op::pointer || kind == array_op::address) return true;
        }
        return false;
    }

    /// On each part, the element of its own range that is nearest to each index.
    [[nodiscard]] const array_layout& candidates() const {
        std::vector<std::size_t> cuts{0};
        for (std::size_t d = 0; d < plans_.devices.size; ++d)
            cuts.push_back(cuts.back() + (cut(d) < cut(d + 1) ? indices_.count() : 0));
        const array_layout& all = plans_.temporary(size_of(node_.of), cuts);
        for (std::size_t d = 0; d < all.parts(); ++d) {
            if (all.part_size(d) == 0) continue;
            pass kernel(plans_, indices_);
            recorder record(plans_, kernel);
            // The pass that reads the candidates reports a bad index, so this one only has to stay within the source.
            const op given = operation_of(boundary_of(id_));
            const op rule = given == op::check ? op::clamp : given;
            const map_id wanted = kernel.gathered(record.value(node_.in[1], kernel.everywhere()));
            const map_id in_source = kernel.bounded(rule, wanted, cut(all.parts()));
            const map_id from_own_start = kernel.affine(in_source, {-cut(d), 1});
            const map_id in_own_range = kernel.bounded(op::clamp, from_own_start, cut(d + 1) - cut(d));
            const map_id own = kernel.affine(in_own_range, {cut(d), 1});
            const value_id value = record.value(node_.in[0], {{own}, &source_});
            kernel.write(op::store,
                         {&all, node_.of, kernel.affine(position_map, {all.held(d, size_of(node_.of)).begin, 1})},
                         value);
            plan_stores(kernel);
        }
        return all;
    }
};

inline value_id read_gathered(recorder& record, node_id id, const frame& f, map_id chosen) {
    if (record.plans.has_one_home()) return no_value;
    return sparse_gather(record.plans, id).read(record.kernel, f, chosen);
}

inline constexpr planning_rule gather_rule{.read_source = read_gathered};

} // namespace fusel::detail
