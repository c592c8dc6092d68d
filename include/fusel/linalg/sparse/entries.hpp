#pragma once

#include <fusel/algorithm/compress.hpp>
#include <fusel/algorithm/scan.hpp>
#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/algorithm/sort.hpp>
#include <fusel/container/by_part.hpp>
#include <fusel/expr/control_flow.hpp>
#include <fusel/expr/pointer.hpp>
#include <fusel/expr/reductions.hpp>
#include <fusel/expr/views/pad.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

// The two forms in which sparse matrices are set up on the devices: entries with keys, and each part's rows as CSR.
// `I` is always `std::int64_t`; as a parameter, it spares programs without sparse matrices the compiling of all this.
namespace fusel::detail {

/// An entry's key has its row above the bits of its column, so that keys sort row by row.
struct entry_keys {
    std::size_t rows, cols;
    std::int64_t bits = as_index(static_cast<std::size_t>(std::bit_width(cols - (cols > 0 ? 1 : 0))));

    [[nodiscard]] std::size_t all_bits() const {
        return place_at(bits) + static_cast<std::size_t>(std::bit_width(rows));
    }

    template <class Row, class Column> [[nodiscard]] auto of(const Row& i, const Column& j) const {
        return i << bits | j;
    }
    template <class Key> [[nodiscard]] auto row(const Key& key) const { return key >> bits; }
    template <class Key> [[nodiscard]] auto column(const Key& key) const {
        return key & ((std::int64_t{1} << bits) - 1);
    }
};

template <class T, class I = std::int64_t> struct entries {
    vector<I> keys;
    vector<T> values;
};

/// The rows of one part, in its own context.
template <class T, class I = std::int64_t> struct local_rows {
    vector<I> starts, columns;
    vector<T> values;

    [[nodiscard]] std::size_t rows() const { return starts.size() - 1; }
};

/// By part; those of other processes are empty.
template <class T> using rows_by_part = std::vector<local_rows<T>>;

template <class Source, class Places> auto picked(const Source& source, const Places& places) {
    return fusel::permute(source, places, boundary::clamp);
}

/// Where each run ends, and how long it is.
template <class I> auto ends_of(const vector<I>& starts) { return fusel::slice(starts, 1, starts.size()); }
template <class I> auto lengths_of(const vector<I>& starts) {
    return ends_of(starts) - fusel::slice(starts, 0, starts.size() - 1);
}

/// Where runs of these lengths start, and where the last ends.
template <class Lengths> auto starts_of(const Lengths& lengths) {
    vector starts = fusel::pad(lengths, 0, 1);
    fusel::exclusive_scan(starts, starts);
    return starts;
}

template <class I> std::size_t total_of(const vector<I>& starts) { return place_at(starts[starts.size() - 1]); }

/// The run of each of `count` items, from number `first` on.
template <class I> vector<I> owners_of(const vector<I>& starts, std::size_t count, I first = 0) {
    vector<I> owners(starts.context(), count);
    if (count == 0) return owners;
    const auto begin = fusel::max(fusel::slice(starts, 0, starts.size() - 1), first);
    fusel::permute(owners, fusel::where(ends_of(starts) > begin, begin - first, constant<-1>), boundary::zero) =
        element_index();
    fusel::inclusive_scan(owners, owners, [](auto a, auto b) { return fusel::max(a, b); });
    return owners;
}

/// The most items of a run that one work-item takes in one launch. A display's watchdog ends a launch that takes
/// seconds.
inline constexpr std::int64_t most_items_per_launch = std::int64_t{1} << 18U;

/// For each run of items from `first` to before `last`, the fold of them in their order. `fold(from, to, value)` is the
/// expression that goes on from `value`, which at first is `start`. No run has more than `longest` items.
template <class First, class Last, class Start, class Fold>
auto fold_runs(const First& first, const Last& last, std::int64_t longest, const Start& start, const Fold& fold) {
    const auto from_offset = [&](std::int64_t offset, const auto& value) {
        return fold(first + offset, fusel::min(first + (offset + most_items_per_launch), last), value);
    };
    vector results = from_offset(0, start);
    for (std::int64_t offset = most_items_per_launch; offset < longest; offset += most_items_per_launch)
        results = from_offset(offset, results);
    return results;
}

/// Sorts by those bits of the keys that are not in order yet.
template <class T, class I> void sort_entries(entries<T, I>& given, std::size_t first_bit, std::size_t last_bit) {
    sort_order order = order_of<I>(std::less<>());
    order.first_bit = first_bit;
    order.last_bit = last_bit;
    sort_pairs(as_tree(given.keys), order, as_tree(given.values));
}

/// Adds up the values of equal neighbouring keys of one part, in their order. Waits.
template <class T, class I> void add_repeats(entries<T, I>& sorted) {
    static const auto run_total = traced([](auto first, auto last, auto start, auto values) {
        return for_loop(first, last, start, [&](auto k, auto total) { return total + values[k]; });
    });
    const vector<I> heads = fusel::compress(positions_of(sorted.keys), heads_of(sorted.keys));
    if (heads.size() == sorted.keys.size()) return;
    const auto ends = fusel::shift(heads, 1, boundary::value(as_index(sorted.keys.size())));
    const I repeats = as_index(sorted.keys.size() - heads.size());
    const I longest = repeats > most_items_per_launch ? fusel::max(ends - heads) : repeats;
    sorted.values = fold_runs(heads + 1, ends, longest, picked(sorted.values, heads),
                              [&](const auto& from, const auto& to, const auto& total) {
                                  return run_total(from, to, total, fusel::pointer(sorted.values));
                              });
    sorted.keys = picked(sorted.keys, heads);
}

/// The `count` rows from `first` on, which have just these sorted entries.
template <class T, class I>
local_rows<T> as_rows(entries<T, I> own, const entry_keys& code, std::size_t first, std::size_t count) {
    return {fusel::searchsorted(own.keys, (iota(own.keys.context(), count + 1) + as_index(first)) << code.bits),
            code.column(own.keys), std::move(own.values)};
}

/// Gives each part the rows that a new vector would have there, of sorted entries. Waits if there are several parts.
template <class T, class I> rows_by_part<T> deal_rows(entries<T, I> sorted, const entry_keys& code, bool may_repeat) {
    const context ctx = sorted.keys.context();
    const std::vector<std::size_t> row_cuts = ctx.partition(code.rows);
    if (ctx.size() > 1) {
        index_list firsts(row_cuts.size()), before(row_cuts.size());
        for (std::size_t d = 0; d < firsts.size(); ++d) firsts[d] = code.of(as_index(row_cuts[d]), 0);
        for_own_parts(ctx, [&](std::size_t d) {
            const vector<I> own = part_of(sorted.keys, d);
            const index_list counts = fusel::to_host(fusel::searchsorted(own, vector<I>(own.context(), firsts)));
            for (std::size_t k = 0; k < counts.size(); ++k) before[k] += counts[k];
        });
        add_up(ctx, before);
        const std::vector<std::size_t> cuts(before.begin(), before.end());
        sorted.keys = vector_over<I>(recut(storage_of(sorted.keys), cuts));
        sorted.values = vector_over<T>(recut(storage_of(sorted.values), cuts));
    }
    rows_by_part<T> parts(ctx.size());
    for_own_parts(ctx, [&](std::size_t d) {
        entries<T, I> own{part_of(sorted.keys, d), part_of(sorted.values, d)};
        if (may_repeat) add_repeats(own);
        parts[d] = as_rows(std::move(own), code, row_cuts[d], row_cuts[d + 1] - row_cuts[d]);
    });
    return parts;
}

/// The same for entries in any order, of which repeats add.
template <class T, class I> rows_by_part<T> assemble(entries<T, I> given, const entry_keys& code) {
    sort_entries(given, 0, code.all_bits());
    return deal_rows(std::move(given), code, true);
}

/// Keeps the entries of one part's rows at which `mask` holds. Waits.
template <class T, class I, class Mask> local_rows<T> kept_entries(const local_rows<T, I>& own, const Mask& mask) {
    const vector<I> before = starts_of(fusel::cast<I>(mask));
    vector<I> places(before.context(), total_of(before), uninitialized);
    if (places.empty()) return {picked(before, own.starts), places, vector<T>(before.context())};
    const auto rank = fusel::slice(before, 0, own.columns.size());
    fusel::permute(places, fusel::where(ends_of(before) > rank, rank, constant<-1>), boundary::zero) = element_index();
    return {picked(before, own.starts), picked(own.columns, places), picked(own.values, places)};
}

} // namespace fusel::detail
