#pragma once

// A pass over a finished plan. A launch costs the host several microseconds, which is more than a small step takes on
// the device. So each run of small steps on one part is replaced by one launch, of a sequence's kernel.
// `codegen/sequence_kernel.hpp` says what a sequence is. Only the plans of windows get this pass.
//
// Each step keeps its code and its work-groups, so it makes the same operations in the same order. Only the driver's
// choice of which products to fuse with a sum may differ, and in the reproducible mode it fuses none.

#include <fusel/plan/sequence_builder.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

namespace fusel::detail {

/// Whether a sequence's kernel has the parameters and the local memory that it needs besides this kernel's own.
inline bool fits_in_sequence(const generated_kernel& kernel, const device_traits& device) {
    constexpr std::size_t most_arguments = 96, spare_bytes = 128;
    constexpr std::size_t own_bytes = sequence_buffers * sizeof(void*) + most_arguments * sizeof(element_bits);
    return kernel.arguments.size() <= most_arguments &&
           kernel.pieces.local_bytes + own_bytes + spare_bytes <= device.local_bytes &&
           sequence_buffers * sizeof(void*) + spare_bytes <= device.argument_bytes;
}

/// The work-groups that a launch, a copy or a fill would have within a sequence; 0 if no sequence can carry it out.
inline std::size_t groups_in_sequence(const step& next, const device_traits& device) {
    if (next.kind == step::action::launch)
        return next.kernel->can_join && fits_in_sequence(*next.kernel, device) ? next.groups : 0;
    const bool is_plain_copy = next.kind == step::action::send && next.at.part == next.to.part && next.lines == 1;
    const bool is_plain_fill = next.kind == step::action::fill && std::has_single_bit(next.element_bytes) &&
                               next.element_bytes <= sizeof(element_bits);
    if (!is_plain_copy && !is_plain_fill) return 0;
    // Work-groups of any number and size can copy or fill, so these are only as many as run quickest.
    const std::size_t group_bytes = device.gpu_schedule ? tuning::gpu_group * tuning::joined_move_bytes
                                                        : 2 * tuning::cpu_chunk_elements * sizeof(double);
    return (next.bytes + group_bytes - 1) / group_bytes;
}

/// Whether a step of so many work-groups runs at least as quickly within a sequence as by itself.
inline bool is_small(const step& next, std::size_t groups, const device_traits& device) {
    if (groups == 0) return false;
    if (device.most_iterations != 0) return false; // the driver would end a sequence's loop
    if (groups > 1 && !device.has_grid_barrier) return false;
    if (groups > tuning::joined_groups_per_unit * device.compute_units) return false;
    return next.bytes / groups <= (device.gpu_schedule ? tuning::joined_group_bytes : tuning::cpu_joined_bytes);
}

/// Goes through a plan's steps, with one unfinished sequence for each part. The steps of different parts may pass each
/// other, but none passes an exchange or a download.
class sequence_finder {
public:
    sequence_finder(plan& whole, planned_devices& devices)
        : plan_(whole), devices_(devices), open_(devices.size, sequence_builder(whole)) {}

    /// Rewrites the plan, and returns the tables that its sequences refer to.
    std::vector<sequence_table> run() && {
        for (const step& next : plan_.steps) take(next);
        close_all();
        plan_.steps = result_;
        return std::move(tables_);
    }

private:
    /// A sequence holds all its temporaries at once, so a larger one is acquired between sequences.
    static constexpr std::size_t largest_temporary = std::size_t{16} << 20U;

    plan& plan_;
    planned_devices& devices_;
    std::vector<sequence_builder> open_; // by part
    small_vector<step, 4> result_;
    std::vector<sequence_table> tables_;

    static bool involves_other_parts(const step& next) {
        if (next.kind == step::action::send) return next.at.part != next.to.part;
        return next.kind == step::action::complete || next.kind == step::action::download;
    }

    static bool may_lie_between_launches(const step& next) {
        if (next.kind == step::action::acquire) return next.bytes <= largest_temporary;
        return next.kind == step::action::release || next.kind == step::action::adopt ||
               next.kind == step::action::flush;
    }

    void take(const step& next) {
        if (involves_other_parts(next)) {
            close_all();
            result_.push_back(next);
            return;
        }
        const std::size_t d = next.at.part, groups = groups_in_sequence(next, devices_.traits(d));
        if (is_small(next, groups, devices_.traits(d))) {
            if (!open_[d].has_room_for(next)) close(d);
            if (open_[d].has_room_for(next)) {
                open_[d].add_work(next, groups);
                return;
            }
        } else if (may_lie_between_launches(next) && !open_[d].steps.empty() && open_[d].has_room_for(next)) {
            open_[d].add_other(next);
            return;
        }
        close(d);
        result_.push_back(next);
    }

    void close(std::size_t d) {
        sequence_builder& collected = open_[d];
        if (collected.is_worthwhile()) {
            const std::size_t first = result_.size();
            tables_.push_back(collected.finish(devices_, tables_.size(), result_));
            for (std::size_t k = first; k < result_.size(); ++k)
                if (result_[k].joined > 0) take_outputs(result_[k], collected);
        } else {
            result_.append(collected.steps.data(), collected.steps.size());
        }
        collected = sequence_builder(plan_);
    }

    /// A sequence's launch works for the outputs of all its steps.
    static void take_outputs(step& launch, const sequence_builder& collected) {
        launch.first_output = collected.steps[0].first_output;
        for (const step& joined : collected.steps)
            if (!may_lie_between_launches(joined)) launch.end_output = std::max(launch.end_output, joined.end_output);
    }

    void close_all() {
        for (std::size_t d = 0; d < open_.size(); ++d) close(d);
    }
};

} // namespace fusel::detail
