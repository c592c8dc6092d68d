#pragma once

// Sorts on untyped arrays: each part sorts its own, fetches its share of every part's run, and merges those.

#include <fusel/codegen/merge_kernels.hpp>
#include <fusel/codegen/radix_kernels.hpp>
#include <fusel/graph/sort_order.hpp>
#include <fusel/plan/routine.hpp>
#include <fusel/plan/scan.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusel::detail {

/// Plans the statements of a sort. Their one output has the keys and any values, which are cut alike, and their first
/// settings are the order's direction and bits.
class sorter {
public:
    static void plan(planner& plans) {
        sorter steps(plans, plans.source.outputs[0]);
        plans.source.outputs[0].kind == output_op::sort ? steps.sort_parts() : steps.merge_parts();
    }

private:
    planner& out_;
    sort_order order_;
    bool paired_;
    type value_;
    std::size_t pair_bytes_;
    std::array<const array_layout*, 2> keys_{}, values_{}; // side 0 is the caller's

    sorter(planner& plans, const array_output& output)
        : out_(plans), order_{plans.source.nodes[output.target].of, array_node::from_word<function>(output.word),
                              static_cast<sort_order::direction>(plans.source.settings[0]),
                              static_cast<std::size_t>(plans.source.settings[1]),
                              static_cast<std::size_t>(plans.source.settings[2])},
          paired_(output.value != no_node), value_(paired_ ? plans.source.nodes[output.value].of : type::u8),
          pair_bytes_(size_of(order_.key) + (paired_ ? size_of(value_) : 0)) {

        keys_[0] = plans.whole_array(output.target);
        keys_[1] = &plans.temporary(size_of(order_.key), keys_[0]->offsets);
        if (paired_) values_ = {plans.whole_array(output.value), &plans.temporary(size_of(value_), keys_[0]->offsets)};
    }

    [[nodiscard]] const device_traits& device(std::size_t d) const { return out_.devices.traits(d); }
    [[nodiscard]] std::size_t size(std::size_t d) const { return keys_[0]->part_size(d); }

    /// The width of the indices in kernels on this data.
    [[nodiscard]] type index() const { return keys_[0]->size() <= index_32_limit ? type::i32 : type::i64; }

    routine& moving(routine&& r, std::size_t from, std::size_t to, type key) const {
        return r.reads(keys_.at(from), key)
            .reads(values_.at(from), value_)
            .writes(keys_.at(to), key)
            .writes(values_.at(to), value_);
    }

    /// Sends `count` pairs of side `from`, from number `first` on, to number `to` of the other side.
    void send(std::size_t from, std::size_t first, std::size_t to, std::size_t count) const {
        for (const auto& sides : {keys_, values_}) {
            if (sides[0] == nullptr) continue;
            const std::size_t bytes = sides[0]->element_bytes;
            out_.send(*sides.at(from), first * bytes, *sides.at(1 - from), to * bytes, count * bytes);
        }
    }

    void sort_parts() {
        for (std::size_t d = 0; d < out_.devices.size; ++d) {
            const std::size_t least = device(d).gpu_schedule ? tuning::gpu_radix_least : tuning::cpu_radix_least;
            if (order_.way != sort_order::direction::users && size(d) >= least)
                radix_sort(d);
            else if (size(d) > 1)
                merge_sort(d);
            out_.flush(d);
        }
    }

    void radix_sort(std::size_t d) {
        const std::size_t n = size(d), run = radix_run(device(d), std::max(size_of(order_.key), size_of(value_))),
                          passes = divide_up(std::min(8 * size_of(order_.key), order_.last_bit) - order_.first_bit, 8);
        const std::size_t tile = run > 0 ? radix * run : tuning::cpu_chunk_elements;
        const std::size_t most =
            device(d).compute_units * (run > 0 ? tuning::gpu_radix_groups : tuning::cpu_chunks_per_unit);
        const std::size_t chunk = run == 0 && device(d).most_iterations != 0
                                      ? device(d).most_iterations / 16
                                      : divide_up(divide_up(n, tile), most) * tile;
        const std::size_t groups = divide_up(n, chunk);
        const bool few = run > 0 && groups <= device(d).compute_units * tuning::gpu_radix_few_groups;
        const type bits = integer_type(size_of(order_.key), false);
        const array_layout* places = &out_.temporary_on(d, size_of(index()), radix * groups);
        for (std::size_t pass = 0; pass < passes; ++pass) {
            const auto of_pass = [&](routine& r) -> routine& {
                r.number(n)
                    .number(chunk)
                    .number(order_.first_bit + 8 * pass)
                    .setting(static_cast<std::size_t>(order_.key));
                return r.setting(order_.way == sort_order::direction::descending ? 1 : 0)
                    .setting(run)
                    .setting(few ? 1 : 0);
            };
            of_pass(routine(out_, d).reads(keys_.at(pass % 2), bits).writes(places, index()))
                .launch(kernel_family::radix_count, generate_radix_count, groups);
            if (!few) sum_before(out_, *places, index());
            of_pass(moving({out_, d}, pass % 2, 1 - pass % 2, bits).reads(places, index()))
                .setting(paired_ ? 1 : 0)
                .launch(kernel_family::radix_scatter, generate_radix_scatter, groups);
        }
        if (passes % 2 == 1) send(1, keys_[0]->offsets[d], keys_[0]->offsets[d], n);
    }

    routine& for_merging(routine& r, const merge_layout& layout) const {
        return r.setting(layout.group).setting(layout.run).setting(paired_ ? 1 : 0).calls(order_.before);
    }

    void merge_sort(std::size_t d) {
        const merge_layout layout(device(d), pair_bytes_);
        const std::size_t n = size(d), tiles = divide_up(n, layout.tile());
        std::size_t side = logarithm(std::bit_ceil(tiles)) % 2; // so that the last pass ends on the caller's
        for_merging(moving({out_, d}, 0, side, order_.key).number(n), layout)
            .launch(kernel_family::tile_sort, generate_tile_sort, tiles);
        for (std::size_t width = layout.tile(); width < n; width *= 2, side = 1 - side)
            merge_runs(d, side, n, width, std::min(n, 2 * width));
    }

    /// Merges the first `n` into the other side. A pair of runs is whole tiles, or all of those.
    void merge_runs(std::size_t d, std::size_t from, std::size_t n, std::size_t width, std::size_t span) {
        const merge_layout layout(device(d), pair_bytes_);
        const std::size_t tiles = divide_up(n, layout.tile());
        const auto of_pass = [&](routine& r) -> routine& {
            return for_merging(r.number(n).number(width).number(span), layout);
        };
        const array_layout* paths = nullptr;
        if (device(d).gpu_schedule) {
            paths = &out_.temporary_on(d, size_of(index()), tiles);
            of_pass(routine(out_, d).reads(keys_.at(from), order_.key).writes(paths, index()))
                .launch(kernel_family::merge_paths, generate_merge_paths, divide_up(tiles, layout.group));
        }
        of_pass(moving({out_, d}, from, 1 - from, order_.key).reads(paths, index()))
            .launch(kernel_family::merge, generate_merge,
                    device(d).gpu_schedule ? tiles : divide_up(n, tuning::cpu_chunk_elements));
    }

    /// For each part, and then for the end, the other settings say where its share of each run starts.
    void merge_parts() {
        const std::size_t parts = out_.devices.size;
        const auto start = [&](std::size_t d, std::size_t run) {
            return static_cast<std::size_t>(out_.source.settings[3 + d * parts + run]);
        };
        for (std::size_t d = 0, at = 0; d < parts; ++d)
            for (std::size_t run = 0; run < parts; at += start(d + 1, run) - start(d, run), ++run)
                send(0, start(d, run), at, start(d + 1, run) - start(d, run));
        out_.complete();
        for (std::size_t d = 0; d < parts; ++d) {
            const std::size_t first = keys_[0]->offsets[d];
            std::size_t side = 1, merged = 0;
            for (std::size_t run = 0; run < parts; ++run) {
                const std::size_t count = start(d + 1, run) - start(d, run);
                if (merged > 0 && count > 0) {
                    if (side == 0) send(1, first + merged, first + merged, count);
                    merge_runs(d, std::exchange(side, 1 - side), merged + count, merged, merged + count);
                }
                merged += count;
            }
            if (side == 1) send(1, first, first, merged);
            out_.flush(d);
        }
    }
};

} // namespace fusel::detail
