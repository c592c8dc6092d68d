#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/linalg/sparse/halo.hpp>
#include <fusel/linalg/sparse/layout.hpp>
#include <fusel/linalg/sparse/part_lists.hpp>
#include <fusel/plan/index_width.hpp>
#include <fusel/runtime/block.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail {

/// A `sparse_stage` of every part, on the devices. A padding slot has the index -1.
struct device_stage {
    storage starts, indices;
};

/// All of a sparse matrix but its values.
struct sparse_pattern : attachment, sparse_structure {
    /// What the host keeps of one part, to place values and to read them back.
    struct host_part {
        sell_runs entries;
        index_list row_starts, ghosts;
        index_list diagonal; ///< the slot of each row's diagonal entry, or -1
    };

    std::vector<host_part> on_host;
    std::vector<device_stage> on_devices;
    storage totals; ///< as in `split_rows`
    storage wanted; ///< as `find_routes` gives it

    /// `csr` has at least the rows of this process.
    FUSEL_DETAIL_COLD sparse_pattern(context_state& ctx, std::size_t rows, std::size_t cols, csr_pattern csr)
        : on_host(ctx.size()) {
        serial = ++ctx.sparse_patterns;
        row_cuts = split(ctx.weights, rows);
        column_cuts = split(ctx.weights, cols);
        held_columns = sizes_between(column_cuts);
        given = std::max(csr.columns.size(), csr.destinations.size());
        destinations = std::move(csr.destinations);
        for (std::size_t d = 0; d < ctx.size(); ++d) first_rows.push_back(static_cast<std::int64_t>(row_cuts[d]));
        std::vector<index_list> sums(ctx.size()), ghosts(ctx.size());
        std::vector<std::vector<sparse_stage>> plans(ctx.size());

        nonzeros = place_at(total_of(by_part(ctx, [&](std::size_t d) {
            take_rows(d, csr, ctx.parts[d]->kernels->traits);
            ghosts[d] = on_host[d].ghosts;
            return on_host[d].row_starts.back() - on_host[d].row_starts.front();
        })));
        is_split = total_of(by_part(ctx, [&](std::size_t d) {
                       return needs_splitting(on_host[d].entries, ctx.parts[d]->kernels->traits);
                   })) > 0;
        const std::size_t depth = largest_of(by_part(ctx, [&](std::size_t d) {
            plans[d] = plan_stages(std::move(on_host[d].entries), ctx.parts[d]->kernels->traits, sums[d]);
            return plans[d].size();
        }));
        for (std::vector<sparse_stage>& own : plans) own.resize(depth);
        const std::size_t largest = largest_of(by_part(ctx, [&](std::size_t d) {
            return std::max({plans[d][0].slices.slots(), row_cuts[d + 1] - row_cuts[d],
                             place_at(held_columns[d]) + ghosts[d].size()});
        }));

        const type index = largest <= index_32_limit ? type::i32 : type::i64;
        for (std::size_t level = 0; level < depth; ++level) upload_stage(ctx, index, plans, level, csr.columns);
        if (is_split)
            totals = upload_lists(ctx, index, sizes_between(row_cuts), [&](std::size_t d) -> auto& { return sums[d]; });
        wanted = find_routes(ctx, *this, index, ghosts);
        for (std::size_t d = 0; d < ctx.size(); ++d)
            if (ctx.is_here(d)) keep_entries(on_host[d], std::move(plans[d][0].slices));
    }

    /// The slots of the diagonal's entries, or -1.
    [[nodiscard]] storage diagonal_slots(context_state& ctx) const {
        std::vector<std::size_t> cuts = row_cuts;
        for (std::size_t& cut : cuts) cut = std::min(cut, cols());
        return upload_lists(ctx, index_type_of(on_devices[0].indices), sizes_between(cuts),
                            [&](std::size_t d) -> auto& { return on_host[d].diagonal; });
    }

    /// The row and the column of each slot of the values, or -1 for padding. Waits.
    [[nodiscard]] std::pair<index_list, index_list> coordinates() const {
        const storage& stored = on_devices[0].indices;
        index_list i(stored.size(), -1), j(stored.size(), -1);
        for (std::size_t d = 0; d < on_host.size(); ++d) {
            const host_part& own = on_host[d];
            const index_list columns = download_list(stored, d);
            if (columns.empty()) continue;
            index_list row_of;
            for (std::size_t r = 0; r + 1 < own.row_starts.size(); ++r)
                row_of.resize(place_at(own.row_starts[r + 1] - own.row_starts[0]),
                              static_cast<std::int64_t>(row_cuts[d] + r));
            own.entries.for_each_item([&](std::size_t entry, std::size_t slot) {
                const std::int64_t ghost = columns[slot] - held_columns[d];
                i[stored.offsets[d] + slot] = row_of[entry - place_at(own.row_starts[0])];
                j[stored.offsets[d] + slot] =
                    ghost < 0 ? columns[slot] + static_cast<std::int64_t>(column_cuts[d]) : own.ghosts[place_at(ghost)];
            });
        }
        return {std::move(i), std::move(j)};
    }

private:
    static index_list sizes_between(const std::vector<std::size_t>& cuts) {
        index_list sizes;
        for (std::size_t d = 1; d < cuts.size(); ++d) sizes.push_back(static_cast<std::int64_t>(cuts[d] - cuts[d - 1]));
        return sizes;
    }

    static std::int64_t total_of(const index_list& numbers) {
        return std::accumulate(numbers.begin(), numbers.end(), std::int64_t{0});
    }
    static std::size_t largest_of(const index_list& numbers) {
        return place_at(std::max<std::int64_t>(*std::max_element(numbers.begin(), numbers.end()), 1));
    }

    /// A number for each part, which the part's own process finds.
    template <class Find> static index_list by_part(const context_state& ctx, Find find) {
        index_list numbers(ctx.size());
        ctx.together(0, [&] {
            for (std::size_t d = 0; d < ctx.size(); ++d)
                if (ctx.is_here(d)) numbers[d] = static_cast<std::int64_t>(find(d));
        });
        ctx.add_up(numbers);
        return numbers;
    }

    std::vector<sparse_stage> plan_stages(sell_runs whole, const device_traits& device, index_list& sums) const {
        if (!is_split) return {{std::move(whole)}};
        split_rows pieces(whole.runs, device);
        sums = std::move(pieces.totals);
        return std::move(pieces.stages);
    }

    /// Lays out the rows of part `d` whole, and renumbers their columns. The diagonal gets entries, not yet slots.
    void take_rows(std::size_t d, csr_pattern& csr, const device_traits& device) {
        host_part& own = on_host[d];
        own.row_starts.assign(&csr.starts[row_cuts[d] - csr.first_row],
                              &csr.starts[row_cuts[d + 1] - csr.first_row] + 1);
        small_vector<interval> runs(own.row_starts.size() - 1);
        for (std::size_t r = 0; r < runs.size(); ++r) {
            runs[r] = {own.row_starts[r], own.row_starts[r + 1]};
            const auto row = static_cast<std::int64_t>(row_cuts[d] + r);
            const auto last = csr.columns.begin() + runs[r].end,
                       found = std::find(csr.columns.begin() + runs[r].begin, last, row);
            if (place_at(row) < cols()) own.diagonal.push_back(found == last ? -1 : found - csr.columns.begin());
        }
        own.entries = sell_runs(runs, device);
        own.ghosts = localize_columns(
            {csr.columns.begin() + own.row_starts.front(), csr.columns.begin() + own.row_starts.back()},
            {static_cast<std::int64_t>(column_cuts[d]), static_cast<std::int64_t>(column_cuts[d + 1])});
    }

    static void keep_entries(host_part& own, sell_runs entries) {
        own.entries = std::move(entries);
        const std::int64_t first = own.row_starts.front();
        index_list slots(place_at(own.row_starts.back() - first));
        own.entries.for_each_item([&](std::size_t entry, std::size_t slot) {
            slots[entry - place_at(first)] = static_cast<std::int64_t>(slot);
        });
        for (std::int64_t& entry : own.diagonal)
            if (entry >= 0) entry = slots[place_at(entry - first)];
    }

    void upload_stage(context_state& ctx, type index, const std::vector<std::vector<sparse_stage>>& plans,
                      std::size_t level, const index_list& columns) {
        sparse_structure::stage& added = stages.emplace_back();
        device_stage& lists = on_devices.emplace_back();
        const auto each = [&](auto property) {
            return by_part(ctx, [&](std::size_t d) { return property(plans[d][level].slices); });
        };
        added.runs = each([](const sell_runs& own) { return own.runs.size(); });
        added.shifts = each([](const sell_runs& own) { return own.shift; });
        const index_list slices = each([](const sell_runs& own) { return own.runs.empty() ? 0 : own.starts.size(); });
        const index_list slots = each([](const sell_runs& own) { return own.slots(); });
        const std::size_t longest = largest_of(each([](const sell_runs& own) { return own.longest(); }));
        added.batch = divide_up(longest, divide_up(longest, tuning::sparse_batch));
        lists.starts =
            upload_lists(ctx, index, slices, [&](std::size_t d) -> auto& { return plans[d][level].slices.starts; });
        lists.indices = upload_lists(ctx, index, slots, [&](std::size_t d) {
            const sparse_stage& own = plans[d][level];
            const index_list& items = level == 0 ? columns : own.terms;
            index_list placed(own.slices.slots(), -1);
            own.slices.for_each_item([&](std::size_t item, std::size_t slot) { placed[slot] = items[item]; });
            return placed;
        });
    }
};

} // namespace fusel::detail
