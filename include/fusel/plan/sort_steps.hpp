#pragma once

// The steps of a sort, on untyped arrays. Each part first sorts its own block, which makes a *run*. With several parts,
// each then fetches its share of every run, and merges those shares.
//
// A pass cannot work in place. So the data has two *sides*, the caller's arrays and spare ones, and each pass moves it
// from one to the other.

#include <fusel/codegen/merge_kernels.hpp>
#include <fusel/codegen/radix_kernels.hpp>
#include <fusel/graph/sort_order.hpp>
#include <fusel/plan/custom_launch.hpp>
#include <fusel/plan/scan_schedule.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

namespace fusel::detail {

/// The arrays that a sort rearranges in place. They are cut alike among the parts.
struct sorted_arrays {
    const array_layout* keys;
    const array_layout* values = nullptr; ///< null if there are none
    type value = type::u8;
};

/// Where each part's share of each run starts, as an index into the whole array.
struct run_shares {
    std::size_t parts;
    std::span<const std::size_t> starts; ///< a row of `parts` numbers for each part, and then a row of the runs' ends

    [[nodiscard]] std::size_t start(std::size_t part, std::size_t run) const { return starts[part * parts + run]; }
    [[nodiscard]] std::size_t size(std::size_t part, std::size_t run) const {
        return start(part + 1, run) - start(part, run);
    }
};

class sorter {
public:
    sorter(plan_builder& builder, const sort_order& order, const sorted_arrays& data)
        : builder_(builder), order_(order), value_(data.value), callers_{data.keys, data.values} {
        spare_.keys = &builder.temporary(size_of(order.key), data.keys->offsets);
        if (has_values()) spare_.values = &builder.temporary(size_of(value_), data.keys->offsets);
    }

    /// Sorts each part's block by itself.
    void sort_parts() {
        for (std::size_t part = 0; part < builder_.devices.size; ++part) {
            if (suits_radix_sort(part))
                radix_sort(part);
            else if (size(part) > 1)
                merge_sort(part);
            builder_.flush(part);
        }
    }

    /// Turns the parts' sorted blocks into one sorted array.
    void merge_parts(const run_shares& shares) {
        std::size_t next = 0;
        for (std::size_t part = 0; part < shares.parts; ++part) {
            for (std::size_t run = 0; run < shares.parts; ++run) {
                send(callers_, shares.start(part, run), spare_, next, shares.size(part, run));
                next += shares.size(part, run);
            }
        }
        builder_.complete();
        for (std::size_t part = 0; part < shares.parts; ++part) {
            merge_shares(part, shares);
            builder_.flush(part);
        }
    }

private:
    plan_builder& builder_;
    sort_order order_;
    type value_;
    sort_buffers callers_, spare_;

    [[nodiscard]] const device_traits& device(std::size_t part) const { return builder_.devices.traits(part); }
    [[nodiscard]] std::size_t size(std::size_t part) const { return callers_.keys->part_size(part); }
    [[nodiscard]] bool has_values() const { return callers_.values != nullptr; }

    /// The width of the indices in kernels on this data.
    [[nodiscard]] type index() const { return callers_.keys->size() <= index_32_limit ? type::i32 : type::i64; }

    /// Sends `count` keys and their values from index `first` of one side to index `target` of the other.
    void send(const sort_buffers& from, std::size_t first, const sort_buffers& to, std::size_t target,
              std::size_t count) const {
        const auto send_array = [&](const array_layout& source, const array_layout& destination) {
            const std::size_t bytes = source.element_bytes;
            builder_.send(source, first * bytes, destination, target * bytes, count * bytes);
        };
        send_array(*from.keys, *to.keys);
        if (has_values()) send_array(*from.values, *to.values);
    }

    [[nodiscard]] bool suits_radix_sort(std::size_t part) const {
        if (order_.way == sort_direction::users) return false; // the keys' bits say nothing of that order
        return size(part) >= (device(part).gpu_schedule ? tuning::gpu_radix_least : tuning::cpu_radix_least);
    }

    /// The keys of one work-group of a radix sort.
    [[nodiscard]] std::size_t radix_chunk(std::size_t part, std::size_t keys_per_item) const {
        const device_traits& traits = device(part);
        const bool is_serial = keys_per_item == 0;
        if (is_serial && traits.most_iterations != 0) return traits.most_iterations / 16;
        const std::size_t tile = is_serial ? tuning::cpu_chunk_elements : radix * keys_per_item;
        const std::size_t groups_per_unit = is_serial ? tuning::cpu_chunks_per_unit : tuning::gpu_radix_groups;
        return divide_up(divide_up(size(part), tile), traits.compute_units * groups_per_unit) * tile;
    }

    void radix_sort(std::size_t part) {
        const std::size_t n = size(part);
        const std::size_t keys_per_item = radix_run(device(part), std::max(size_of(order_.key), size_of(value_)));
        const std::size_t chunk = radix_chunk(part, keys_per_item), groups = divide_up(n, chunk);
        const std::size_t few_groups = device(part).compute_units * tuning::gpu_radix_few_groups;
        const radix_settings settings{.key = order_.key,
                                      .place = index(),
                                      .descending = order_.way == sort_direction::descending,
                                      .keys_per_item = keys_per_item,
                                      .has_few_groups = keys_per_item > 0 && groups <= few_groups};
        const array_layout& places = builder_.temporary_on(part, size_of(index()), radix * groups);

        sort_buffers from = callers_, to = spare_;
        const std::size_t last_bit = std::min(8 * size_of(order_.key), order_.last_bit);
        for (std::size_t shift = order_.first_bit; shift < last_bit; shift += 8) {
            const radix_digit digit{.n = n, .chunk = chunk, .shift = shift};
            launch_custom(
                builder_, part, groups,
                radix_count_kernel{.settings = settings, .keys = from.keys, .counts = &places, .digit = digit});
            if (!settings.has_few_groups) sum_before(builder_, places, index());
            launch_custom(
                builder_, part, groups,
                radix_scatter_kernel{.settings = {.keys = settings, .value = value_, .has_values = has_values()},
                                     .from = from,
                                     .to = to,
                                     .places = &places,
                                     .digit = digit});
            std::swap(from, to);
        }
        const std::size_t first = callers_.keys->offsets[part];
        if (from.keys != callers_.keys) send(spare_, first, callers_, first, n);
    }

    [[nodiscard]] merge_settings merge_settings_on(std::size_t part) const {
        const merge_layout layout(device(part), size_of(order_.key) + (has_values() ? size_of(value_) : 0));
        return {.key = order_.key,
                .value = value_,
                .has_values = has_values(),
                .before = order_.before,
                .group = layout.group,
                .run = layout.run};
    }

    void merge_sort(std::size_t part) {
        const merge_settings settings = merge_settings_on(part);
        const std::size_t n = size(part), tiles = divide_up(n, settings.tile());

        // The tiles are sorted into that side from which the last pass ends on the caller's.
        const std::size_t passes = logarithm(std::bit_ceil(tiles));
        sort_buffers from = callers_, to = spare_;
        if (passes % 2 == 1) std::swap(from, to);
        launch_custom(builder_, part, tiles,
                      tile_sort_kernel{.settings = settings, .from = callers_, .to = from, .n = n});
        for (std::size_t width = settings.tile(); width < n; width *= 2) {
            merge_runs(part, from, to, {.n = n, .width = width, .span = std::min(n, 2 * width)});
            std::swap(from, to);
        }
    }

    /// A pair of runs must be whole tiles, or all of the elements.
    void merge_runs(std::size_t part, const sort_buffers& from, const sort_buffers& to, const run_pairs& runs) {
        const merge_pass_settings settings{.merge = merge_settings_on(part), .path = index()};
        std::size_t groups = divide_up(runs.n, tuning::cpu_chunk_elements);
        const array_layout* paths = nullptr;
        if (device(part).gpu_schedule) {
            groups = divide_up(runs.n, settings.merge.tile());
            paths = &builder_.temporary_on(part, size_of(index()), groups);
            launch_custom(builder_, part, divide_up(groups, settings.merge.group),
                          merge_paths_kernel{.settings = settings, .keys = from.keys, .paths = paths, .runs = runs});
        }
        launch_custom(builder_, part, groups,
                      merge_kernel{.settings = settings, .from = from, .to = to, .paths = paths, .runs = runs});
    }

    /// A part's shares lie side by side in the spare arrays. Each in turn is merged with all those before it.
    void merge_shares(std::size_t part, const run_shares& shares) {
        const std::size_t first = callers_.keys->offsets[part];
        sort_buffers from = spare_, to = callers_;
        std::size_t merged = 0;
        for (std::size_t run = 0; run < shares.parts; ++run) {
            const std::size_t count = shares.size(part, run);
            if (merged > 0 && count > 0) {
                if (from.keys == callers_.keys) send(spare_, first + merged, callers_, first + merged, count);
                merge_runs(part, from, to, {.n = merged + count, .width = merged, .span = merged + count});
                std::swap(from, to);
            }
            merged += count;
        }
        if (from.keys != callers_.keys) send(spare_, first, callers_, first, merged);
    }
};

} // namespace fusel::detail
