#pragma once

// How the rows of one device lie in its memory. Nothing here touches a device.

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/tiling.hpp>
#include <fusel/ir/index_map.hpp>
#include <fusel/linalg/sparse/csr.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Runs of items, each of which one work-item adds up. The items of `2^shift` neighbouring runs are interleaved and
/// padded to one length, so that neighbouring work-items read neighbouring slots. With a shift of 0, this is CSR.
struct sell_runs {
    small_vector<interval> runs;
    std::size_t shift = 0;
    index_list starts; ///< the first slot of each slice, and the number of slots

    sell_runs() = default;

    /// It interleaves on a GPU, unless that would add a quarter in padding.
    sell_runs(const small_vector<interval>& items, const device_traits& device) : runs(items) {
        cut_slices(0);
        const std::size_t unpadded = slots();
        if (device.gpu_schedule) cut_slices(logarithm(tuning::sell_height));
        if (slots() > unpadded + unpadded / 4) cut_slices(0);
    }

    [[nodiscard]] std::size_t slots() const { return runs.empty() ? 0 : place_at(starts.back()); }

    [[nodiscard]] std::size_t longest() const {
        std::int64_t length = 0;
        for (const interval& run : runs) length = std::max(length, run.size());
        return place_at(length);
    }

    /// Calls `visit(item, slot)`.
    template <class Visit> void for_each_item(Visit visit) const {
        const std::size_t height = std::size_t{1} << shift;
        for (std::size_t r = 0; r < runs.size(); ++r) {
            std::size_t slot = place_at(starts[r >> shift]) + r % height;
            for (std::int64_t item = runs[r].begin; item < runs[r].end; ++item, slot += height)
                visit(place_at(item), slot);
        }
    }

private:
    void cut_slices(std::size_t chosen) {
        shift = chosen;
        starts.assign(divide_up(runs.size(), std::size_t{1} << shift) + 1, 0);
        for (std::size_t r = 0; r < runs.size(); ++r)
            starts[(r >> shift) + 1] = std::max(starts[(r >> shift) + 1], runs[r].size() << shift);
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
    }
};

/// Whether a work-item a row would leave the device waiting for a few rows, or reading scattered memory.
inline bool needs_splitting(const sell_runs& rows, const device_traits& device) {
    constexpr std::size_t short_row = 8, few_entries = std::size_t{1} << 17U;
    const std::size_t items = device.compute_units * (device.gpu_schedule ? tuning::gpu_items_per_unit : 2);
    const std::size_t harmless = device.gpu_schedule ? 2 * tuning::sparse_run : few_entries;
    if (rows.longest() > std::max(harmless, rows.slots() / items)) return true;
    return device.gpu_schedule && rows.shift == 0 && rows.slots() > std::max(few_entries, short_row * rows.runs.size());
}

/// Where each piece goes, if those of each window are sorted from the longest to the shortest.
inline index_list places_by_length(const small_vector<interval>& pieces) {
    index_list places(pieces.size());
    for (std::size_t first = 0; first < pieces.size(); first += tuning::sparse_window) {
        const std::size_t last = std::min(pieces.size(), first + tuning::sparse_window);
        const auto lack = [&](std::size_t k) { return tuning::sparse_run - place_at(pieces[k].size()); };
        index_list next(tuning::sparse_run + 1);
        next[0] = static_cast<std::int64_t>(first);
        for (std::size_t k = first; k < last; ++k) ++next[lack(k) + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        for (std::size_t k = first; k < last; ++k) places[k] = next[lack(k)]++;
    }
    return places;
}

/// One launch of a product. The first stage's items are the entries. A later one's are `terms`, which number the sums
/// of earlier stages.
struct sparse_stage {
    sell_runs slices;
    index_list terms{};
};

/// Rows cut into short pieces, which are sorted by length so that they interleave well. Later stages add up the pieces
/// of long rows, in a fixed tree.
struct split_rows {
    std::vector<sparse_stage> stages;
    index_list totals; ///< the number of each row's sum, counted through all stages; -1 for an empty row

    split_rows(small_vector<interval> open, const device_traits& device) : totals(open.size(), -1) {
        constexpr auto longest = static_cast<std::int64_t>(tuning::sparse_run);
        index_list owners(open.size()), terms;
        std::iota(owners.begin(), owners.end(), 0);
        for (std::int64_t sums = 0; !open.empty();) {
            small_vector<interval> pieces;
            for (const interval& row : open)
                for (std::int64_t at = row.begin; at < row.end; at += longest)
                    pieces.push_back({at, std::min(row.end, at + longest)});
            const index_list places = places_by_length(pieces);
            small_vector<interval> sorted(pieces.size());
            for (std::size_t k = 0; k < pieces.size(); ++k) sorted[place_at(places[k])] = pieces[k];
            stages.push_back({{sorted, device}, std::exchange(terms, {})});

            std::size_t piece = 0, still_open = 0;
            for (std::size_t k = 0; k < open.size(); ++k) {
                const std::size_t count = divide_up(place_at(open[k].size()), tuning::sparse_run);
                if (count == 1) totals[place_at(owners[k])] = sums + places[piece++];
                if (count <= 1) continue;
                for (std::size_t t = 0; t < count; ++t) terms.push_back(sums + places[piece++]);
                owners[still_open] = owners[k];
                open[still_open++] = {std::ssize(terms) - static_cast<std::int64_t>(count), std::ssize(terms)};
            }
            open.resize(still_open);
            sums += std::ssize(pieces);
        }
    }
};

} // namespace fusel::detail
