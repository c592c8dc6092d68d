#pragma once

#include <fusel/exec/overlap.hpp>
#include <fusel/exec/pass.hpp>
#include <fusel/exec/plan.hpp>
#include <fusel/exec/statement.hpp>

#include <list>
#include <vector>

namespace fusel::detail {

using runner = void (*)(const statement&, plan&);

inline void run(statement& s, runner run_planned = run_pass);

/// A store that cannot go straight to its target, because it would disturb a load or the target is on another
/// part. It goes to a temporary, and a second statement moves it on.
class detour {
public:
    /// Turns output `k` aside. A temporary of the main pass is cut like `shares`, or lies on `home` without them.
    FUSEL_DETAIL_COLD detour(statement& s, std::size_t k, std::size_t home, const std::vector<interval>& shares)
        : target_(s.accesses[s.code.outputs[k].slot]), count_(target_.in_epilogue ? 1 : s.domain.count()),
          path_(target_.map == no_map ? line{0, 0} : s.maps[target_.map].interior) {
        // Where the shares run against the order of the parts, so does the temporary.
        std::vector<std::size_t> cuts{0};
        for (const interval& share : shares) {
            if (!share.empty() && share.begin != static_cast<std::int64_t>(cuts.back()))
                order_ = {static_cast<std::int64_t>(count_) - 1, -1};
            cuts.push_back(cuts.back() + static_cast<std::size_t>(share.size()));
        }
        const auto temporary = [&](type of) {
            return shares.empty() ? storage::on_part(*s.ctx, home, size_of(of), count_)
                                  : storage(*s.ctx, size_of(of), cuts);
        };
        const map_id map = target_.in_epilogue ? no_map : s.affine(position_map, order_);

        if (!s.is_linear(target_.map)) {
            // A scatter's indices are kept too, since they may change; -1 marks a dropped element.
            value_id index = s.code.outputs[k].in[1];
            if (const value_id kept = s.code.outputs[k].in[2]; kept != no_value)
                index = s.code.apply(choose, type::i64, kept, index, s.code.constant(type::i64, ~std::uint64_t{0}));
            indices_ = temporary(type::i64);
            s.write(op::store, {&indices_, type::i64, map}, index);
        }
        values_ = temporary(target_.of);
        node& output = s.code.outputs[k];
        if (output.kind == op::add) output.kind = op::store;
        if (output.kind != op::scan) output.in[2] = no_value;
        output.in[1] = s.index_of(map);
        output.shares = 0;
        s.accesses[output.slot] = {&values_, target_.of, output.kind, map, target_.in_epilogue};
    }

    FUSEL_DETAIL_COLD void finish() {
        if (replaces_target()) {
            // The target is a container that the statement may write; accesses only hold it as const.
            const_cast<storage*>(target_.data)->blocks.swap(values_.blocks); // NOLINT(*-const-cast)
            return;
        }
        statement s(values_.ctx.get(), shape::line(count_));
        const map_id source = s.affine(position_map, order_);
        place target{target_.data, target_.of, position_map};
        if (indices_.ctx) {
            const auto size = static_cast<std::int64_t>(target_.data->bytes() / size_of(target_.of));
            target.map = s.bounded(op::clamp, s.gathered(s.read(op::load, indices_, type::i64, source, false)), size);
            target.condition = s.inside(target.map);
        } else {
            target.map = s.affine(position_map, {path_.offset, count_ == 1 ? 1 : path_.step});
        }
        s.write(target_.kind == op::add ? op::add : op::store, target,
                s.read(op::load, values_, target_.of, source, false));
        run(s);
    }

private:
    access target_;
    std::size_t count_;
    line path_, order_;
    storage values_, indices_;

    [[nodiscard]] bool replaces_target() const {
        const storage& data = *target_.data;
        return target_.map == position_map && order_ == line{} && data.offsets == values_.offsets &&
               data.element_bytes == values_.element_bytes &&
               std::all_of(data.blocks.begin(), data.blocks.end(),
                           [](const auto& b) { return !b || (b->is_private() && b.use_count() == 1); });
    }
};

/// A scatter that is alone in its statement runs all positions on each part of its target.
inline bool scatters_alone(const statement& s) {
    if (s.code.outputs.size() != 1) return false;
    const access& target = s.accesses[s.code.outputs[0].slot];
    return !s.is_linear(target.map) && !is_hazard(s, target);
}

/// Runs a recorded statement so that every load sees the data as it was before.
inline void run(statement& s, runner run_planned) {
    check_targets(s);
    const std::size_t home = s.positions().empty() ? s.ctx->lead : common_home(s), finisher = finishing_part(s);
    const bool everywhere = home == no_part && scatters_alone(s);
    std::vector<interval> shares;
    if (home == no_part) shares = shares_of(s);
    for (std::size_t d = 0; everywhere && d < shares.size(); ++d)
        shares[d] = s.accesses[s.code.outputs[0].slot].held(d).empty() ? interval{} : s.positions();

    std::list<detour> detours;
    for (std::size_t k = 0, outputs = s.code.outputs.size(); k < outputs && !everywhere; ++k) {
        const access& target = s.accesses[s.code.outputs[k].slot];
        if (target.in_epilogue) {
            if (owner_of(s, target) != finisher) detours.emplace_back(s, k, finisher, std::vector<interval>{});
            continue;
        }
        if (is_hazard(s, target) ||
            (home == no_part && (!s.is_linear(target.map) || shares_following(s, target) != shares)))
            detours.emplace_back(s, k, home, shares);
    }

    plan work(s, home, shares);
    run_planned(s, work);
    for (detour& d : detours) d.finish();
}

} // namespace fusel::detail
