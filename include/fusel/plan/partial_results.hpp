#pragma once

// A reduction whose launch ranges all contribute to the same results. Each range leaves `grid.partials` *entries* in a
// scratch buffer, and an entry has one partial result for each output. The entries are gathered on one part, where the
// same kernel is launched once more, to merge them and run the epilogue.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/launch.hpp>

#include <cstddef>

namespace fusel::detail {

/// Whether there is only one launch range, which is on this part.
inline bool runs_only_on(const division& divided, std::size_t part) {
    return divided.ranges.size() == 1 && divided.ranges[0].part == part;
}

/// Whether there would be a lone entry on the part that has the results, so that no second launch is needed.
inline bool needs_no_merging(const division& divided, std::size_t finisher) {
    return runs_only_on(divided, finisher) && divided.ranges[0].grid.partials == 1;
}

/// Launches the only launch range, and has it run the epilogue too.
inline void launch_with_epilogue(const pass& work, division& divided, scratch_use scratch = {}) {
    divided.bind_epilogue(divided.ranges[0]);
    scratch.last = true;
    launch_all(work, divided, {scratch});
}

/// The launch that merges. It has the kernel of a launch range on its part, if there is one, and no grid yet.
FUSEL_DETAIL_NOINLINE inline launch_range merging_range(division& divided, std::size_t finisher, interval positions) {
    launch_range merging{.part = finisher, .positions = positions};
    divided.bind_epilogue(merging);
    for (const launch_range& range : divided.ranges)
        if (range.part == finisher) merging.kernel = range.kernel;
    return merging;
}

/// Launches all launch ranges, gathers their entries, and launches `merging`.
class partial_results {
public:
    partial_results(const pass& work, const launch_range& merging, std::size_t outputs)
        : work_(work), merging_(merging), entry_bytes_(outputs * merging.kernel->scratch_bytes) {}

    FUSEL_DETAIL_NOINLINE void launch_and_merge(const division& divided) const {
        small_vector<contribution> contributions = contributions_of(divided);
        std::size_t gathered_entries = 0;
        for (contribution& sender : contributions) {
            sender.first_gathered = gathered_entries;
            gathered_entries += merges_before_sending(sender) ? 1 : sender.entries;
        }
        const buffer_id gathered = work_.out->scratch(merging_.part, gathered_entries * entry_bytes_);

        scratch_uses uses;
        for (contribution& sender : contributions) {
            // Another part has a buffer of its own, with room for one more entry in case it merges them first.
            const bool is_on_merging_part = sender.part == merging_.part;
            sender.buffer =
                is_on_merging_part ? gathered : work_.out->scratch(sender.part, (sender.entries + 1) * entry_bytes_);
            std::size_t slot = is_on_merging_part ? sender.first_gathered : 0;
            for (std::size_t k = sender.first_range; k < sender.end_range; ++k) {
                uses.push_back({.buffer = sender.buffer, .slot = slot});
                slot += divided.ranges[k].grid.partials;
            }
        }
        launch_all(work_, divided, uses);

        for (const contribution& sender : contributions)
            if (sender.part != merging_.part) send(sender, divided.ranges[sender.first_range], gathered);
        work_.out->complete(merging_.part);
        launch(work_, merging_, {.buffer = gathered, .merged = gathered_entries, .last = true});
    }

private:
    /// The entries of all launch ranges of one part. They lie side by side, so that they travel as one parcel.
    struct contribution {
        std::size_t part;
        std::size_t first_range, end_range;
        std::size_t entries = 0;
        std::size_t first_gathered = 0; ///< its place among the gathered entries
        buffer_id buffer = no_buffer;   ///< where its launches leave the entries
    };

    const pass& work_;
    const launch_range& merging_;
    std::size_t entry_bytes_;

    /// The launch ranges of a part are neighbours in the division.
    static small_vector<contribution> contributions_of(const division& divided) {
        small_vector<contribution> contributions;
        for (std::size_t k = 0; k < divided.ranges.size(); ++k) {
            const launch_range& range = divided.ranges[k];
            if (contributions.empty() || contributions.back().part != range.part)
                contributions.push_back({.part = range.part, .first_range = k, .end_range = k});
            contributions.back().end_range += 1;
            contributions.back().entries += range.grid.partials;
        }
        return contributions;
    }

    /// In a reduction of all elements, a part in another process merges its entries first, so that its message is
    /// short.
    [[nodiscard]] bool merges_before_sending(const contribution& sender) const {
        const planned_devices& devices = work_.out->devices;
        return sender.entries > 1 && work_.code.has_output(op::result) &&
               devices.rank(sender.part) != devices.rank(merging_.part);
    }

    /// If the entries are merged first, that takes the kernel of `range`, which is any launch range of the sender.
    void send(const contribution& sender, const launch_range& range, buffer_id gathered) const {
        const buffer_address target{merging_.part, gathered, sender.first_gathered * entry_bytes_};
        if (!merges_before_sending(sender)) {
            work_.out->send({sender.part, sender.buffer, 0}, target, sender.entries * entry_bytes_);
            return;
        }
        const launch_range own_merging{.part = sender.part,
                                       .positions = {},
                                       .bindings = range.bindings,
                                       .kernel = range.kernel,
                                       .grid = merging_.grid};
        launch(work_, own_merging, {.buffer = sender.buffer, .slot = sender.entries, .merged = sender.entries});
        work_.out->send({sender.part, sender.buffer, sender.entries * entry_bytes_}, target, entry_bytes_);
    }
};

} // namespace fusel::detail
