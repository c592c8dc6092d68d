#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/pass.hpp>

#include <algorithm>

#include <vector>

namespace fusel::detail {

/// Whether a store writes each element of its array once, in the order of the memory.
FUSEL_DETAIL_NOINLINE inline bool covers_array(const pass& s, const access& store) {
    const array_layout& data = *store.data;
    if (store.in_epilogue || !s.is_linear(store.map) || size_of(store.of) != data.element_bytes) return false;
    if (data.grid.pitch == 0) return store.map == position_map && s.stored() == shape::line(data.size());
    return s.stored() == shape{2, {data.grid.lines, data.grid.length}} &&
           s.maps[store.map].interior == strides{0, {static_cast<std::int64_t>(data.grid.pitch), 1}};
}

/// A store that cannot go straight to its target, because it would disturb a load or the target is on another
/// part. It goes to a temporary, which then takes the target's place or is moved on by a second pass.
class alias_temporary {
public:
    /// Turns output `k` aside. A temporary of the main pass is cut like `shares`, or lies on `home` without them.
    FUSEL_DETAIL_COLD alias_temporary(pass& s, std::size_t k, std::size_t home, const small_vector<interval>& shares,
                                      bool local)
        : target_(s.accesses[s.code.outputs[k].slot]), domain_(target_.in_epilogue ? shape::line(1) : s.stored()),
          path_(target_.map == no_map ? strides{} : s.maps[target_.map].interior), order_(dense_strides(domain_)),
          replaces_(local && covers_array(s, target_) && target_.data->replaceable) {

        if (replaces_) {
            values_ = s.accesses[s.code.outputs[k].slot].data =
                &s.out->temporary(size_of(target_.of), target_.data->offsets);
            return;
        }
        // Where the shares run against the order of the parts, so does the temporary.
        const std::int64_t slab = order_.steps[0];
        std::vector<std::size_t> cuts{0};
        for (const interval& share : shares) {
            if (!share.empty() && share.begin * slab != static_cast<std::int64_t>(cuts.back())) {
                order_.offset = (s.positions().end - 1) * slab;
                order_.steps[0] = -slab;
            }
            cuts.push_back(cuts.back() + static_cast<std::size_t>(share.size() * slab));
        }
        const auto temporary = [&](type of) {
            return shares.empty() ? &s.out->temporary_on(home, size_of(of), domain_.count())
                                  : &s.out->temporary(size_of(of), cuts);
        };
        const map_id map = target_.in_epilogue ? no_map : s.strided(s.pass_coordinates(), domain_.rank, order_);

        if (!s.is_linear(target_.map)) {
            // A scatter's indices are kept too, since they may change; -1 marks a dropped element.
            value_id index = s.code.convert(s.code.outputs[k].in[1], type::i64);
            if (const value_id kept = s.code.outputs[k].in[2]; kept != no_value)
                index = s.code.apply(*interned<choose>(), type::i64, kept, index,
                                     s.code.constant(type::i64, ~std::uint64_t{0}));
            indices_ = temporary(type::i64);
            s.write(op::store, {indices_, type::i64, map}, index);
        }
        values_ = temporary(target_.of);
        node& output = s.code.outputs[k];
        if (output.kind == op::add) output.kind = op::store;
        if (output.kind == op::store) output.in[2] = no_value;
        output.in[1] = s.index_of(map);
        s.accesses[output.slot] = {values_, target_.of, output.kind, map, target_.in_epilogue};
    }

    /// Brings the values to the target; `plan_stores` gets the pass that does, if one is needed.
    FUSEL_DETAIL_COLD void finish(plan_builder& out, void (*plan_stores)(pass&)) {
        if (replaces_) {
            for (std::size_t d = 0; d < out.devices.size; ++d)
                if (values_->part_size(d) > 0)
                    out.add({.kind = step::action::adopt,
                             .at = {d, values_->handle(d)},
                             .to = {d, target_.data->handle(d)}});
            return;
        }
        pass s(out, domain_);
        const coordinates at = s.pass_coordinates();
        const map_id source = s.strided(at, domain_.rank, order_);
        place target{target_.data, target_.of, position_map};
        if (indices_ != nullptr) {
            const auto size = static_cast<std::int64_t>(target_.data->bytes() / size_of(target_.of));
            target.map = s.bounded(op::clamp, s.gathered(s.read(op::load, *indices_, type::i64, source, false)), size);
            target.condition = s.inside(target.map);
        } else {
            if (target_.in_epilogue) path_.steps[0] = 1;
            target.map = s.strided(at, domain_.rank, path_);
        }
        s.write(target_.kind == op::add ? op::add : op::store, target,
                s.read(op::load, *values_, target_.of, source, false));
        plan_stores(s);
    }

private:
    access target_;
    shape domain_;
    strides path_, order_;
    bool replaces_;
    const array_layout *values_ = nullptr, *indices_ = nullptr;
};

} // namespace fusel::detail
