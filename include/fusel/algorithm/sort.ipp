#pragma once

#include <fusel/algorithm/sort.hpp>
#include <fusel/plan/sort.hpp>
#include <fusel/runtime/transfer.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusel::detail {

inline array_node sort_node(const statement& s, array_op kind, node_id keys, node_id values) {
    return {.kind = kind, .of = s.nodes[keys].of, .shape_id = s.nodes[keys].shape_id, .in = {keys, values, no_node}};
}

inline sort_attributes attributes_of(const sort_order& order, bool by_parts) {
    return {order.before, order.way, order.first_bit, order.last_bit, by_parts};
}

FUSEL_DETAIL_API node_id add_sort(statement& s, node_id keys, node_id values, const sort_order& order) {
    s.rules.add(array_op::sort, sort_rule);
    return s.add_with(sort_node(s, array_op::sort, s.broadcast(keys, s.sized(keys)), values),
                      attributes_of(order, false));
}

/// Sorts each part of the keys in place, and moves the values with them. With `shares`, it merges the parts' runs.
inline void run_sorter(const storage& keys, const storage& values, const sort_order& order,
                       const std::vector<std::size_t>& shares = {}) {
    statement s;
    const std::size_t bytes = values.element_bytes;
    const type value = order.value != type::own ? order.value : integer_type(bytes, false);
    const node_id all_keys = s.elements(keys, order.key);
    const node_id all_values = values.ctx ? s.elements(values, value) : no_node;

    const array_op kind = shares.empty() ? array_op::sort : array_op::merge;
    const std::vector<std::uint64_t> list(shares.begin(), shares.end());
    s.rules.add(kind, sort_rule);
    const node_id sorted = s.add_with_list(sort_node(s, kind, all_keys, all_values), attributes_of(order, true), list);
    s.store(all_keys, sorted);
    if (values.ctx) s.store(all_values, s.result(sorted, 1, value, shape::line(values.size())));
    s.run();
}

/// Finds where the sorted runs of the parts must be cut, so that each part gets its share of the whole.
///
/// Each part holds one sorted *run*. *Cut* number `c` is where the share of part `c` starts in the sorted whole, and
/// the last cut is the end. Some keys from the front of each run go before a cut. Two rounds find how many:
///
/// 1. A regular sample of the runs is sorted. For each cut, that leaves only a few keys of each run in doubt.
/// 2. The keys in doubt are sorted. Each cut takes the least of its own, until enough keys go before it.
///
/// The host waits once in each round.
class run_splitter {
public:
    run_splitter(const storage& keys, const sort_order& order)
        : keys_(keys), order_(order), runs_(keys.blocks.size()), bounds_((runs_ + 1) * runs_) {
        // A wider stride gives the first round fewer keys to sort, and the second more. This balances the two.
        while (4 * runs_ * runs_ * stride_ * stride_ < keys.size()) stride_ *= 2;
    }

    /// For each cut, and within that for each run, the position of the first key that goes after the cut.
    std::vector<std::size_t> cuts() && {
        const std::vector<std::size_t> run_of_sample = sort_samples();
        for (std::size_t cut = 1; cut <= runs_; ++cut) narrow_by_samples(cut, run_of_sample);
        decide_doubtful_keys();

        std::vector<std::size_t> positions;
        for (std::size_t cut = 0; cut <= runs_; ++cut) {
            for (std::size_t run = 0; run < runs_; ++run) {
                if (cut > 0 && before(cut, run).least < before(cut - 1, run).least)
                    fail<invalid_argument>({"a sort needs a strict weak order, such as < or >"});
                positions.push_back(keys_.offsets[run] + before(cut, run).least);
            }
        }
        return positions;
    }

private:
    /// How many keys of one run go before one cut. Those between the two numbers are in doubt.
    struct bounds {
        std::size_t least = 0, most = 0;
    };

    const storage& keys_;
    const sort_order& order_;
    std::size_t runs_;
    std::size_t stride_ = 16;    // each sample is the last of so many keys
    std::vector<bounds> bounds_; // by cut, and within that by run

    bounds& before(std::size_t cut, std::size_t run) { return bounds_[cut * runs_ + run]; }

    /// Sorts keys that lie in groups, which end at `ends`. It gives the group that each sorted key has come from.
    [[nodiscard]] std::vector<std::size_t> groups_in_order(const storage& some,
                                                           const std::vector<std::size_t>& ends) const {
        std::vector<std::size_t> places(some.size());
        if (places.empty()) return {};
        const storage device_places(*keys_.ctx, sizeof(std::size_t), some.offsets);
        statement s;
        s.store(s.elements(device_places, type::i64), s.position(no_axis, {}));
        s.run();
        run_sorter(some, device_places, {order_.key, order_.before, order_.way});
        download(device_places, 0, places.data(), device_places.bytes());

        std::vector<std::size_t> groups;
        groups.reserve(places.size());
        for (const std::size_t place : places)
            groups.push_back(
                static_cast<std::size_t>(std::upper_bound(ends.begin(), ends.end(), place) - ends.begin()));
        return groups;
    }

    /// A view of `count` keys of `data`, a `step` apart.
    node_id spaced_keys(statement& s, const storage& data, std::size_t first, std::size_t step,
                        std::size_t count) const {
        axis_plan spaced = axis_plan::same_as(shape::line(count));
        spaced.routes[0].path = {static_cast<std::int64_t>(first), static_cast<std::int64_t>(step)};
        return s.view(s.elements(data, order_.key), spaced);
    }

    /// The run of each sample, in the order of the samples' keys.
    [[nodiscard]] std::vector<std::size_t> sort_samples() const {
        std::vector<std::size_t> ends;
        std::size_t total = 0;
        for (std::size_t run = 0; run < runs_; ++run) {
            total += keys_.part_size(run) / stride_;
            ends.push_back(total);
        }
        const storage samples = storage::on_lead(*keys_.ctx, keys_.element_bytes, total);
        for (std::size_t run = 0; run < runs_; ++run) {
            const std::size_t count = keys_.part_size(run) / stride_;
            statement s;
            const node_id target = spaced_keys(s, samples, ends[run] - count, 1, count);
            s.store(target, spaced_keys(s, keys_, keys_.offsets[run] + stride_ - 1, stride_, count));
            s.run();
        }
        return groups_in_order(samples, ends);
    }

    /// Up to the nth least sample, the sorted whole has at least n strides of keys, and at most one more for each run.
    void narrow_by_samples(std::size_t cut, const std::vector<std::size_t>& run_of_sample) {
        const std::size_t keys_before = keys_.offsets[cut];
        const std::size_t samples_maybe_before = keys_before / stride_ + 1;
        for (std::size_t n = 0; n < std::min(samples_maybe_before, run_of_sample.size()); ++n) {
            bounds& own = before(cut, run_of_sample[n]);
            const bool is_surely_before = n + runs_ + 1 < samples_maybe_before;
            if (is_surely_before) own.least += stride_;
            own.most += stride_;
        }
        for (std::size_t run = 0; run < runs_; ++run) {
            bounds& own = before(cut, run);
            own.most = std::min(own.most + stride_, keys_.part_size(run)); // with the keys up to its next sample
            if (keys_before == 0) own.most = 0;
            if (keys_before == keys_.size()) own.least = own.most;
        }
    }

    /// Afterwards each `least` is the exact number.
    void decide_doubtful_keys() {
        const std::size_t key_bytes = keys_.element_bytes;
        std::vector<std::size_t> lacking = keys_.offsets; // by cut: how many more keys must go before it
        std::vector<byte_move> moves;
        std::vector<std::size_t> ends; // one group of keys for each element of `bounds_`
        std::size_t total = 0;
        for (std::size_t cut = 0; cut <= runs_; ++cut) {
            for (std::size_t run = 0; run < runs_; ++run) {
                const bounds own = before(cut, run);
                const std::size_t first = keys_.offsets[run] + own.least, count = own.most - own.least;
                moves.push_back({.from = first * key_bytes, .to = total * key_bytes, .bytes = count * key_bytes});
                total += count;
                ends.push_back(total);
                lacking[cut] -= own.least;
            }
        }
        const storage doubtful = storage::on_lead(*keys_.ctx, key_bytes, total);
        copy_bytes(keys_, doubtful, moves);

        for (const std::size_t group : groups_in_order(doubtful, ends)) {
            const std::size_t cut = group / runs_, run = group % runs_;
            if (lacking[cut] == 0) continue;
            --lacking[cut];
            ++before(cut, run).least;
        }
    }
};

FUSEL_DETAIL_API void sort_storage(const storage& keys, const storage& values, const sort_order& order) {
    run_sorter(keys, values, order);
    if (keys.home == no_part && keys.size() > 0) run_sorter(keys, values, order, run_splitter(keys, order).cuts());
}

} // namespace fusel::detail
