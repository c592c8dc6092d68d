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

/// Finds where the sorted runs of the parts must be cut, so that each part gets its share of the whole. The order of a
/// regular sample confines each cut to a few keys of each run, and the order of those decides. It waits for both.
class run_splitter {
public:
    run_splitter(const storage& keys, const sort_order& order)
        : keys_(keys), order_(order), parts_(keys.blocks.size()), low_((parts_ + 1) * parts_), high_(low_.size()) {
        while (4 * parts_ * parts_ * stride_ * stride_ < keys.size()) stride_ *= 2;
    }

    /// For each part, and then for the end, where its share of each run starts.
    std::vector<std::size_t> cuts() && {
        confine();
        std::vector<byte_move> windows;
        std::vector<std::size_t> ends, wanted = keys_.offsets;
        const std::size_t element = keys_.element_bytes;
        for (std::size_t k = 0, count = 0; k < low_.size(); ++k) {
            windows.push_back(
                {(keys_.offsets[k % parts_] + low_[k]) * element, count * element, (high_[k] - low_[k]) * element});
            ends.push_back(count += high_[k] - low_[k]);
            wanted[k / parts_] -= low_[k];
        }
        const storage candidates = storage::on_lead(*keys_.ctx, element, ends.back());
        copy_bytes(keys_, candidates, windows);
        for (const std::size_t k : groups_in_order(candidates, ends)) {
            if (wanted[k / parts_] == 0) continue;
            --wanted[k / parts_];
            ++low_[k];
        }
        for (std::size_t k = 0; k < low_.size(); ++k) {
            low_[k] += keys_.offsets[k % parts_];
            if (k >= parts_ && low_[k] < low_[k - parts_])
                fail<invalid_argument>({"a sort needs a strict weak order, such as < or >"});
        }
        return std::move(low_);
    }

private:
    const storage& keys_;
    const sort_order& order_;
    std::size_t parts_, stride_ = 16;
    std::vector<std::size_t> low_, high_; // by cut and run: the least and the most keys that go before the cut

    /// Sorts keys that come in groups, and gives the group of each.
    [[nodiscard]] std::vector<std::size_t> groups_in_order(const storage& some,
                                                           const std::vector<std::size_t>& ends) const {
        std::vector<std::size_t> groups(some.size());
        if (groups.empty()) return groups;
        const storage places(*keys_.ctx, sizeof(std::size_t), some.offsets);
        statement s;
        s.store(s.elements(places, type::i64), s.position(no_axis, {}));
        s.run();
        run_sorter(some, places, {order_.key, order_.before, order_.way});
        download(places, 0, groups.data(), places.bytes());
        for (std::size_t& k : groups)
            k = static_cast<std::size_t>(std::upper_bound(ends.begin(), ends.end(), k) - ends.begin());
        return groups;
    }

    void confine() {
        std::vector<std::size_t> ends;
        for (std::size_t d = 0, count = 0; d < parts_; ++d) ends.push_back(count += keys_.part_size(d) / stride_);
        const storage samples = storage::on_lead(*keys_.ctx, keys_.element_bytes, ends.back());
        for (std::size_t d = 0; d < parts_; ++d) {
            const std::size_t count = keys_.part_size(d) / stride_;
            statement s;
            const auto every = [&](const storage& data, std::size_t first, std::size_t step) {
                return s.view(
                    s.elements(data, order_.key),
                    {shape::line(count), {{{0, {static_cast<std::int64_t>(first), static_cast<std::int64_t>(step)}}}}});
            };
            s.store(every(samples, ends[d] - count, 1), every(keys_, keys_.offsets[d] + stride_ - 1, stride_));
            s.run();
        }
        // Each sample is the last of `stride_` keys. So up to the nth, there lie from n to n + parts_ times that many.
        const std::vector<std::size_t> runs = groups_in_order(samples, ends);
        for (std::size_t cut = 1; cut <= parts_; ++cut) {
            const std::size_t rank = keys_.offsets[cut], most = rank / stride_ + 1;
            std::size_t *low = &low_[cut * parts_], *high = &high_[cut * parts_];
            for (std::size_t n = 0; n < std::min(most, runs.size()); ++n) {
                if (n + parts_ + 1 < most) low[runs[n]] += stride_;
                high[runs[n]] += stride_;
            }
            for (std::size_t d = 0; d < parts_; ++d) {
                high[d] = rank == 0 ? 0 : std::min(high[d] + stride_, keys_.part_size(d));
                if (rank == keys_.size()) low[d] = high[d];
            }
        }
    }
};

FUSEL_DETAIL_API void sort_storage(const storage& keys, const storage& values, const sort_order& order) {
    run_sorter(keys, values, order);
    if (keys.home == no_part && keys.size() > 0) run_sorter(keys, values, order, run_splitter(keys, order).cuts());
}

} // namespace fusel::detail
