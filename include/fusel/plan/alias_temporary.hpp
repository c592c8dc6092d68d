#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/pass.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

/// Whether a store writes each element of its array once, in the order of the memory.
FUSEL_DETAIL_NOINLINE inline bool covers_array(const pass& work, const access& store) {
    const array_layout& data = *store.data;
    if (store.in_epilogue || !work.is_linear(store.map) || size_of(store.of) != data.element_bytes) return false;
    if (data.grid.pitch == 0) return store.map == position_map && work.stored() == shape::line(data.size());
    return work.stored() == shape{2, {data.grid.lines, data.grid.length}} &&
           work.maps[store.map].interior == strides{0, {static_cast<std::int64_t>(data.grid.pitch), 1}};
}

/// A store that cannot go straight to its target, because it would disturb a load or the target is on another
/// part. It goes to a temporary, which then takes the target's place or is moved on by a second pass.
class alias_temporary {
public:
    /// Redirects the pass's output number `output`. A temporary of the main pass is cut like `shares`, or lies on
    /// `home` without them. `is_local` says that each part's share of the store stays within that part.
    FUSEL_DETAIL_COLD alias_temporary(pass& work, std::size_t output, std::size_t home,
                                      const small_vector<interval>& shares, bool is_local)
        : target_(work.accesses[work.code.outputs[output].slot]),
          domain_(target_.in_epilogue ? shape::line(1) : work.stored()),
          target_layout_(target_.map == no_map ? strides{} : work.maps[target_.map].interior),
          own_layout_(dense_strides(domain_)),
          replaces_target_(is_local && covers_array(work, target_) && target_.data->replaceable) {
        if (replaces_target_) {
            values_ = &work.out->temporary(size_of(target_.of), target_.data->offsets);
            work.accesses[work.code.outputs[output].slot].data = values_;
        } else {
            store_densely(work, output, home, shares);
        }
    }

    /// Brings the values to the target; `plan_stores` gets the pass that does, if one is needed.
    FUSEL_DETAIL_COLD void finish(plan_builder& builder, void (*plan_stores)(pass&)) const {
        if (replaces_target_) {
            replace_target(builder);
            return;
        }
        pass move(builder, domain_);
        const coordinates at = move.pass_coordinates();
        const map_id source = move.strided(at, domain_.rank, own_layout_);
        const place target = indices_ != nullptr ? scattered_place(move, source) : strided_place(move, at);
        move.write(target_.kind == op::add ? op::add : op::store, target,
                   move.read(op::load, *values_, target_.of, source));
        plan_stores(move);
    }

private:
    access target_;
    shape domain_;
    strides target_layout_, own_layout_;
    bool replaces_target_;
    const array_layout* values_ = nullptr;
    const array_layout* indices_ = nullptr; // of a scatter, which may change before the second pass

    /// Where the temporary is cut. If the shares run against the order of the parts, so does its layout.
    FUSEL_DETAIL_COLD std::vector<std::size_t> follow_shares(const pass& work, const small_vector<interval>& shares) {
        const std::int64_t slab = own_layout_.steps[0];
        std::vector<std::size_t> cuts{0};
        for (const interval& share : shares) {
            const bool is_out_of_order = !share.empty() && share.begin * slab != static_cast<std::int64_t>(cuts.back());
            if (is_out_of_order) {
                own_layout_.offset = (work.positions().end - 1) * slab;
                own_layout_.steps[0] = -slab;
            }
            cuts.push_back(cuts.back() + static_cast<std::size_t>(share.size() * slab));
        }
        return cuts;
    }

    /// The index to which a scatter stores, or -1 where it drops the element.
    FUSEL_DETAIL_COLD static value_id index_or_dropped(graph& code, const node& scatter) {
        const value_id index = code.convert(scatter.in[1], type::i64), is_kept = scatter.in[2];
        if (is_kept == no_value) return index;
        return code.apply(*interned<choose>(), type::i64, is_kept, index, code.constant(type::i64, ~std::uint64_t{0}));
    }

    /// Has the output store one element for each position, side by side.
    FUSEL_DETAIL_COLD void store_densely(pass& work, std::size_t output, std::size_t home,
                                         const small_vector<interval>& shares) {
        const std::vector<std::size_t> cuts = follow_shares(work, shares);
        const auto temporary = [&](type of) {
            return shares.empty() ? &work.out->temporary_on(home, size_of(of), domain_.count())
                                  : &work.out->temporary(size_of(of), cuts);
        };
        const map_id map =
            target_.in_epilogue ? no_map : work.strided(work.pass_coordinates(), domain_.rank, own_layout_);
        if (!work.is_linear(target_.map)) {
            const value_id index = index_or_dropped(work.code, work.code.outputs[output]);
            indices_ = temporary(type::i64);
            work.write(op::store, {indices_, type::i64, map}, index);
        }
        values_ = temporary(target_.of);
        node& store = work.code.outputs[output];
        if (store.kind == op::add) store.kind = op::store;
        if (store.kind == op::store) store.in[2] = no_value; // the second pass drops what is to be dropped
        store.in[1] = work.index_of(map);
        work.accesses[store.slot] = {values_, target_.of, store.kind, map, target_.in_epilogue};
    }

    FUSEL_DETAIL_COLD void replace_target(plan_builder& builder) const {
        for (std::size_t part = 0; part < builder.devices.size; ++part)
            if (values_->part_size(part) > 0)
                builder.add({.kind = step::action::adopt,
                             .at = {part, values_->handle(part)},
                             .to = {part, target_.data->handle(part)}});
    }

    FUSEL_DETAIL_COLD place scattered_place(pass& move, map_id source) const {
        const map_id index = move.gathered(move.read(op::load, *indices_, type::i64, source));
        const map_id clamped = move.bounded(op::clamp, index, target_.elements());
        return {target_.data, target_.of, clamped, move.inside(clamped)};
    }

    FUSEL_DETAIL_COLD place strided_place(pass& move, const coordinates& at) const {
        strides layout = target_layout_;
        if (target_.in_epilogue) layout.steps[0] = 1; // so that its one position follows the target's part
        return {target_.data, target_.of, move.strided(at, domain_.rank, layout)};
    }
};

} // namespace fusel::detail
