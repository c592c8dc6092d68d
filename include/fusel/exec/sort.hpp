#pragma once

// Sorts on untyped storage: each part sorts its own, and then sorted runs of parts are merged in pairs.

#include <fusel/codegen/merge_kernels.hpp>
#include <fusel/codegen/radix_kernels.hpp>
#include <fusel/exec/routine.hpp>
#include <fusel/exec/scan.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusel::detail {

struct sort_order {
    enum class direction : std::uint8_t { users, ascending, descending };

    type key;
    const function* before;
    direction way;
};

/// Sorts keys, and values that are cut alike, in place. Without values, their storage has no context.
class sorter {
public:
    sorter(const storage& keys, const storage& values, sort_order order)
        : ctx_(*keys.ctx), order_(order), paired_(values.ctx != nullptr),
          value_(values.element_bytes == size_of(type::c64) ? type::c64 : integer_type(values.element_bytes, false)),
          pair_bytes_(keys.element_bytes + (paired_ ? values.element_bytes : 0)),
          spare_keys_(ctx_, keys.element_bytes, keys.offsets),
          spare_values_(paired_ ? storage(ctx_, values.element_bytes, keys.offsets) : storage()),
          keys_{&keys, &spare_keys_}, values_{&values, &spare_values_} {}

    void sort() {
        for (std::size_t d = 0; d < ctx_.size(); ++d) {
            if (!ctx_.is_here(d)) continue;
            const std::size_t least = device(d).gpu_schedule ? tuning::gpu_radix_least : tuning::cpu_radix_least;
            if (order_.way != sort_order::direction::users && size(d) >= least)
                radix_sort(d);
            else if (size(d) > 1)
                merge_sort(d);
            if (ctx_.size() > 1) ctx_.parts[d]->flush();
        }
        for (std::size_t width = 1; width < ctx_.size(); width *= 2)
            for (std::size_t first = 0; first + width < ctx_.size(); first += 2 * width)
                merge_parts(first, first + width, std::min(ctx_.size(), first + 2 * width));
    }

private:
    context_state& ctx_;
    sort_order order_;
    bool paired_;
    type value_;
    std::size_t pair_bytes_;
    storage spare_keys_, spare_values_;
    std::array<const storage*, 2> keys_, values_; // side 0 is the caller's

    [[nodiscard]] const device_traits& device(std::size_t d) const { return ctx_.parts[d]->kernels->traits; }
    [[nodiscard]] std::size_t size(std::size_t d) const { return spare_keys_.part_size(d); }

    /// The width of the indices in kernels on this data.
    [[nodiscard]] type index() const { return spare_keys_.size() <= index_32_limit ? type::i32 : type::i64; }

    [[nodiscard]] routine moving(std::size_t d, std::size_t from, std::size_t to, type key) const {
        routine r(ctx_, d);
        r.reads(*keys_.at(from), key)
            .reads(*values_.at(from), value_)
            .writes(*keys_.at(to), key)
            .writes(*values_.at(to), value_);
        return r;
    }

    /// Sends `count` pairs of side `from`, from number `first` on, to number `to` of the other side.
    void send(exchange& traffic, std::size_t from, std::size_t first, std::size_t to, std::size_t count) const {
        for (const auto& sides : {keys_, values_})
            if (const std::size_t bytes = sides[0]->element_bytes; sides[0]->ctx)
                send_range(traffic, *sides.at(from), first * bytes, *sides.at(1 - from), to * bytes, count * bytes);
    }

    void radix_sort(std::size_t d) {
        const std::size_t n = size(d), run = radix_run(device(d), std::max(size_of(order_.key), size_of(value_))),
                          passes = size_of(order_.key);
        const std::size_t tile = run > 0 ? radix * run : tuning::cpu_chunk_elements;
        const std::size_t most =
            device(d).compute_units * (run > 0 ? tuning::gpu_radix_groups : tuning::cpu_chunks_per_unit);
        const std::size_t chunk = divide_up(divide_up(n, tile), most) * tile, groups = divide_up(n, chunk);
        const bool few = run > 0 && groups <= device(d).compute_units * tuning::gpu_radix_few_groups;
        const type bits = integer_type(passes, false);
        const storage places = storage::on_part(ctx_, d, size_of(index()), radix * groups);
        for (std::size_t pass = 0; pass < passes; ++pass) {
            const auto of_pass = [&](routine& r) -> routine& {
                r.number(n).number(chunk).number(8 * pass).setting(static_cast<std::size_t>(order_.key));
                return r.setting(order_.way == sort_order::direction::descending ? 1 : 0)
                    .setting(run)
                    .setting(few ? 1 : 0);
            };
            of_pass(routine(ctx_, d).reads(*keys_.at(pass % 2), bits).writes(places, index()))
                .run(generate_radix_count, groups);
            if (!few) sum_before(places, index());
            of_pass(moving(d, pass % 2, 1 - pass % 2, bits).reads(places, index()))
                .setting(paired_ ? 1 : 0)
                .run(generate_radix_scatter, groups);
        }
        exchange traffic(ctx_);
        if (passes % 2 == 1) send(traffic, 1, spare_keys_.offsets[d], spare_keys_.offsets[d], n);
    }

    routine& for_merging(routine& r, const merge_layout& layout) const {
        return r.setting(layout.group).setting(layout.run).setting(paired_ ? 1 : 0).calls(order_.before);
    }

    void merge_sort(std::size_t d) {
        const merge_layout layout(device(d), pair_bytes_);
        const std::size_t n = size(d), tiles = divide_up(n, layout.tile());
        std::size_t side = logarithm(std::bit_ceil(tiles)) % 2; // so that the last pass ends on the caller's
        for_merging(moving(d, 0, side, order_.key).number(n), layout).run(generate_tile_sort, tiles);
        for (std::size_t width = layout.tile(); width < n; width *= 2, side = 1 - side)
            merge_runs(d, side, width, std::min(n, 2 * width));
    }

    /// Merges into the other side. A pair of runs is whole tiles, or all of the part.
    void merge_runs(std::size_t d, std::size_t from, std::size_t width, std::size_t span) {
        const merge_layout layout(device(d), pair_bytes_);
        const std::size_t n = size(d), tiles = divide_up(n, layout.tile());
        const auto of_pass = [&](routine& r) -> routine& {
            return for_merging(r.number(n).number(width).number(span), layout);
        };
        storage paths;
        if (device(d).gpu_schedule) {
            paths = storage::on_part(ctx_, d, size_of(index()), tiles);
            of_pass(routine(ctx_, d).reads(*keys_.at(from), order_.key).writes(paths, index()))
                .run(generate_merge_paths, divide_up(tiles, layout.group));
        }
        of_pass(moving(d, from, 1 - from, order_.key).reads(paths, index()))
            .run(generate_merge, device(d).gpu_schedule ? tiles : divide_up(n, tuning::cpu_chunk_elements));
    }

    /// Whether key `i` goes before key `j`, wherever they are. Waits.
    [[nodiscard]] bool goes_before(std::size_t i, std::size_t j) const {
        const storage answer = storage::on_part(ctx_, ctx_.lead, sizeof(bool), 1);
        statement s(&ctx_, {});
        const auto key = [&](std::size_t at) {
            return s.read(op::load, *keys_[0], order_.key, s.fixed(static_cast<std::int64_t>(at)), true);
        };
        s.write(op::result, {&answer, type::boolean, no_map},
                add_call(s.code, *order_.before, {key(i), key(j)}, type::boolean));
        run(s);
        bool yes = false;
        download(answer, 0, &yes, sizeof yes);
        return yes;
    }

    /// The parts from `first` to `middle` hold one sorted run, and those from there to `last` another. Each part
    /// fetches the two ranges that make its share of the result, and merges them.
    void merge_parts(std::size_t first, std::size_t middle, std::size_t last) {
        const std::vector<std::size_t>& offsets = spare_keys_.offsets;
        const std::size_t b = offsets[middle], end = offsets[last];
        if (offsets[first] == b || b == end) return;
        exchange traffic(ctx_);
        std::vector<std::size_t> widths;
        for (std::size_t d = first, i = offsets[first], j = b; d < last; ++d) {
            const std::size_t n = size(d);
            std::size_t low = n - std::min(n, end - j), high = std::min(n, b - i);
            while (low < high) {
                const std::size_t taken = (low + high) / 2;
                goes_before(j + n - 1 - taken, i + taken) ? high = taken : low = taken + 1;
            }
            send(traffic, 0, i, offsets[d], low);
            send(traffic, 0, j, offsets[d] + low, n - low);
            widths.push_back(low);
            i += low;
            j += n - low;
        }
        traffic.complete();
        for (std::size_t d = first; d < last; ++d)
            if (size(d) > 0) merge_runs(d, 1, widths[d - first], size(d));
    }
};

} // namespace fusel::detail
