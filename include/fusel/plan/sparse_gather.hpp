#pragma once

#include <fusel/plan/recorder.hpp>
#include <fusel/plan/stores.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// A gather of few elements from a source that lies on several parts. The indices travel, not the source: each part
/// reads its own range at all of them, and the pass that needs an element takes it from the part that had it.
class sparse_gather {
public:
    /// `chosen` is the index into the source, within its extent.
    static value_id record(recorder& r, node_id id, const frame& f, map_id chosen) {
        const sparse_gather gather(r.plans, id);
        if (!gather.pays() || gather.source_checks_indices()) return no_value;
        if (r.plans.facts[id].candidates == nullptr) r.plans.facts[id].candidates = &gather.candidates();
        const array_layout& all = *r.plans.facts[id].candidates;
        const type of = gather.node_.of;
        value_id value = no_value;
        for (std::size_t d = 0; d < all.parts(); ++d) {
            if (all.part_size(d) == 0) continue;
            const value_id own =
                r.s.read(op::load, all, of, r.s.affine(f.at[0], {all.held(d, size_of(of)).begin, 1}), f.in_epilogue());
            const value_id earlier = r.s.inside(r.s.bounded(op::clamp, chosen, gather.cut(d)));
            value = value == no_value ? own : r.s.code.apply(*interned<choose>(), of, earlier, value, own);
        }
        return value;
    }

private:
    planner& plans_;
    const array_node& node_;
    const shape &source_, &indices_;
    std::vector<std::size_t> cuts_; // of the source

    sparse_gather(planner& plans, node_id id)
        : plans_(plans), node_(plans.source.nodes[id]), source_(plans.source.shape_of(node_.in[0])),
          indices_(plans.source.shape_of(id)), cuts_(plans.devices.split(source_.count(), 1)) {}

    [[nodiscard]] std::int64_t cut(std::size_t d) const { return static_cast<std::int64_t>(cuts_[d]); }

    [[nodiscard]] bool pays() const {
        constexpr std::size_t least_source = 4096;
        const std::size_t held = walk_of(plans_.source, node_.in[0]).elements;
        return !plans_.has_one_home() && source_.rank == 1 && indices_.rank == 1 && indices_.stretch == 0 &&
               indices_.count() > 0 && held >= least_source && indices_.count() < held / 4 / plans_.devices.size;
    }

    /// Each part also reads elements that nobody asked for. In a source that checks indices, those could raise an
    /// error.
    [[nodiscard]] bool source_checks_indices() const {
        const array_graph& g = plans_.source;
        small_vector<char> is_read(node_.in[0] + 1);
        is_read.back() = 1;
        for (std::size_t id = is_read.size(); id-- > 0;) {
            if (is_read[id] == 0) continue;
            const array_node& n = g.nodes[id];
            const bool is_checked_gather =
                n.kind == array_op::gather && static_cast<boundary_rule>(n.word) == boundary_rule::check;
            if (is_checked_gather || n.kind == array_op::pointer || n.kind == array_op::address) return true;
            for (const node_id input : n.in)
                if (input != no_node) is_read[input] = 1;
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
            pass s(plans_, indices_);
            recorder r(plans_, s);
            const op given = operation_of(static_cast<boundary_rule>(node_.word)),
                     rule = given == op::check ? op::clamp : given;
            const map_id index = s.bounded(rule, s.gathered(r.value(node_.in[1], s.everywhere())), cut(all.parts()));
            const map_id own =
                s.affine(s.bounded(op::clamp, s.affine(index, {-cut(d), 1}), cut(d + 1) - cut(d)), {cut(d), 1});
            const value_id value = r.value(node_.in[0], {{own}, &source_});
            s.write(op::store, {&all, node_.of, s.affine(position_map, {all.held(d, size_of(node_.of)).begin, 1})},
                    value);
            plan_stores(s);
        }
        return all;
    }
};

} // namespace fusel::detail
