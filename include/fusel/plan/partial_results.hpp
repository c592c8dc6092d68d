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
        small_vector<std::size_t> first_entries; // of each launch range, among the gathered ones
        std::size_t entries = 0;
        for (const launch_range& range : divided.ranges) {
            first_entries.push_back(entries);
            entries += merges_before_sending(range) ? 1 : range.grid.partials;
        }
        const buffer_id gathered = work_.out->scratch(merging_.part, entries * entry_bytes_);

        scratch_uses uses;
        for (std::size_t k = 0; k < divided.ranges.size(); ++k) {
            const launch_range& range = divided.ranges[k];
            if (range.part == merging_.part)
                uses.push_back({.buffer = gathered, .slot = first_entries[k]});
            else // with room for one more entry, in case it merges them first
                uses.push_back({.buffer = work_.out->scratch(range.part, (range.grid.partials + 1) * entry_bytes_)});
        }
        launch_all(work_, divided, uses);

        for (std::size_t k = 0; k < divided.ranges.size(); ++k)
            if (divided.ranges[k].part != merging_.part)
                send(divided.ranges[k], uses[k].buffer, {merging_.part, gathered, first_entries[k] * entry_bytes_});
        work_.out->complete(merging_.part);
        launch(work_, merging_, {.buffer = gathered, .merged = entries, .last = true});
    }

private:
    const pass& work_;
    const launch_range& merging_;
    std::size_t entry_bytes_;

    /// A plain pass in another process merges its own entries, and sends one.
    [[nodiscard]] bool merges_before_sending(const launch_range& range) const {
        const planned_devices& devices = work_.out->devices;
        return range.grid.partials > 1 && work_.code.has_output(op::result) &&
               devices.rank(range.part) != devices.rank(merging_.part);
    }

    void send(const launch_range& range, buffer_id entries, buffer_address target) const {
        const std::size_t count = range.grid.partials;
        if (!merges_before_sending(range)) {
            work_.out->send({range.part, entries, 0}, target, count * entry_bytes_);
            return;
        }
        const launch_range own_merging{.part = range.part,
                                       .positions = {},
                                       .bindings = range.bindings,
                                       .kernel = range.kernel,
                                       .grid = merging_.grid};
        launch(work_, own_merging, {.buffer = entries, .slot = count, .merged = count});
        work_.out->send({range.part, entries, count * entry_bytes_}, target, entry_bytes_);
    }
};

} // namespace fusel::detail
