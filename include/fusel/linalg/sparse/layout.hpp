#pragma once

#include <fusel/linalg/sparse/entries.hpp>
#include <fusel/linalg/sparse/pattern.hpp>

#include <bit>
#include <cstddef>
#include <utility>

// How the rows of one part lie in its memory.
namespace fusel::detail {

/// One launch of a product: runs of items, each of which one work-item adds up. The items of `2^shift` neighbouring
/// runs are interleaved and padded to one length, so that neighbouring work-items read neighbouring slots. With a shift
/// of 0, this is CSR. The first stage's items are the entries; a later one's are `terms`, which number the sums of
/// earlier ones.
template <class I> struct sell_stage : sell_sizes {
    vector<I> starts;   ///< the first slot of each slice, and the number of slots
    vector<I> places{}; ///< the slot of each item; of no context if that is its own number
    vector<I> terms{};

    sell_stage() = default;

    /// For runs that start at these items. It interleaves on a GPU, unless that would add a quarter in padding. Waits.
    explicit sell_stage(const vector<I>& runs_at)
        : sell_sizes{.runs = runs_at.size() - 1, .slots = total_of(runs_at)}, starts(shared(runs_at)) {
        static const auto slice_slots = traced([](auto slice, auto height, auto at) {
            const auto last = fusel::min((slice + 1) * height, at.size() - 1);
            return height * for_loop(slice * height, last, I{0},
                                     [&](auto r, auto most) { return fusel::max(most, at[r + 1] - at[r]); });
        });
        if (slots == 0) return;
        longest = place_at(fusel::max(lengths_of(runs_at)));
        const std::size_t wanted = sell_choices_for(starts.context()).shift;
        if (wanted == 0) return;
        const vector<I> sizes =
            slice_slots(iota(starts.context(), ((runs - 1) >> wanted) + 1), I{1} << wanted, fusel::pointer(runs_at));
        vector<I> padded = starts_of(sizes);
        const std::size_t total = total_of(padded);
        if (total > slots + slots / 4) return;
        starts = std::move(padded);
        slots = total;
        shift = wanted;
    }

    /// The slot of item `k` of a run.
    template <class Run, class K> [[nodiscard]] auto slot_of(const Run& run, const K& k) const {
        const I by = as_index(shift);
        return picked(starts, run >> by) + (run & ((I{1} << by) - 1)) + (k << by);
    }

    /// Finds the `places`, where the runs are whole rows.
    void place_rows(const vector<I>& rows_at) {
        if (shift == 0) return;
        places = owners_of(rows_at, total_of(rows_at));
        places = slot_of(places, element_index() - picked(rows_at, places));
    }

    /// The slots that hold these items, and the items that slots hold.
    template <class T> [[nodiscard]] vector<T> filled(const vector<T>& items, T padding) const {
        if (places.nparts() == 0) return shared(items);
        vector<T> all(items.context(), slots, padding);
        fusel::permute(all, places, boundary::zero) = items;
        return all;
    }

    template <class E> [[nodiscard]] vector<value_t<E>> items_in(const E& all) const {
        if (places.nparts() == 0) return all;
        return picked(all, places);
    }
};

/// Rows cut into short pieces, which are sorted by length within a window so that they interleave well. Later stages
/// add up the pieces of long rows, in a fixed tree.
template <class I> class row_splitter {
public:
    vector<I> totals; ///< as in `sparse_pattern`

    explicit row_splitter(const vector<I>& rows_at)
        : totals(rows_at.context(), rows_at.size() - 1, -1), open_(shared(rows_at)) {}

    [[nodiscard]] sell_stage<I> next_stage() {
        const auto [shift, most, window] = sell_choices_for(open_.context());
        const vector<I> pieces_at = starts_of((lengths_of(open_) + (most - 1)) / most);
        const vector<I> rows = owners_of(pieces_at, total_of(pieces_at));
        if (rows.empty()) return sell_stage<I>(vector<I>(open_.context(), 1));
        const vector<I> lengths =
            fusel::min(picked(lengths_of(open_), rows) - (element_index() - picked(pieces_at, rows)) * most, most);
        entries<I> order{element_index() / window * most + (most - lengths), positions_of(rows)};
        sort_entries(order, 0,
                     static_cast<std::size_t>(std::bit_width(place_at((as_index(rows.size()) / window + 1) * most))));
        vector<I> run_of = std::move(order.keys);
        fusel::permute(run_of, order.values, boundary::zero) = element_index();

        sell_stage<I> stage(starts_of(vector<I>(picked(lengths, order.values))));
        const vector<I> owners = owners_of(open_, total_of(open_));
        const auto k = element_index() - picked(open_, owners);
        stage.places = stage.slot_of(picked(run_of, picked(pieces_at, owners) + k / most), k % most);
        stage.terms = std::move(terms_);

        const vector<I> pieces = lengths_of(pieces_at);
        run_of += std::exchange(sums_, sums_ + as_index(rows.size()));
        totals = fusel::where(pieces == 1, picked(run_of, fusel::slice(pieces_at, 0, pieces.size())), totals);
        terms_ = fusel::compress(run_of, picked(pieces, rows) > 1); // NOLINT(*-suspicious-call-argument)
        open_ = starts_of(vector<I>(fusel::where(pieces > 1, pieces, 0)));
        return stage;
    }

    [[nodiscard]] bool is_done() const { return terms_.empty(); }

private:
    vector<I> open_, terms_; // where the items of each row start; a row that has its total has none
    I sums_ = 0;
};

/// The first stage of rows, with its `places`.
template <class I> sell_stage<I> stage_of_entries(const vector<I>& rows_at, bool is_split) {
    if (is_split) return row_splitter<I>(rows_at).next_stage();
    sell_stage<I> stage(rows_at);
    stage.place_rows(rows_at);
    return stage;
}

} // namespace fusel::detail
