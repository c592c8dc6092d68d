#pragma once

#include <cstddef>

namespace fusel::detail {

/// What the generator needs to know about a device.
struct device_traits {
    bool gpu_schedule = true;
    bool has_double = true;
    bool has_wide_atomics = true;    ///< on 64-bit integers
    bool groups_progress = false;    ///< a work-group may wait for one that started earlier
    bool has_ptx = false;            ///< kernels may have NVIDIA's instructions inline
    bool loses_signs = false;        ///< it compares an `int` that was widened to `long` with a constant as if unsigned
    bool mishandles_gaps = false;    ///< it miscompiles a struct with padding between its members
    bool mixes_lanes = false;        ///< some of its vector functions are wrong beside a special lane
    bool repeats_lone_items = false; ///< in a work-group of one, it may run code twice that all work-items would reach
    bool reorders_sums = false;      ///< it vectorises a loop that adds floats, and so changes the order of the terms
    bool has_grid_barrier = false;   ///< a work-group that has waited for others is proven to see what they wrote
    std::size_t compute_units = 1;
    std::size_t max_group = 256;
    std::size_t local_bytes = 16384;
    std::size_t vector_bytes = 32;
    std::size_t argument_bytes = 1024;

    std::size_t ptx_architecture = 50;  ///< as in `sm_50`
    bool emulates_matrix_units = false; ///< the tests set it, to run the portable twin of NVIDIA's instructions
    std::size_t most_iterations = 0;    ///< after which the driver silently ends a work-item's loops; 0 for never

    static constexpr std::size_t unlimited = ~std::size_t{0};
    std::size_t most_work_items = unlimited; ///< of one launch

    // OpenCL's sub-groups, which NVIDIA's driver lacks.
    std::size_t sub_group_width = 0;   ///< a multiple of this many neighbours run in step; 0 if that is not known
    bool sets_sub_group_width = false; ///< a kernel asks for that width
    bool has_shuffles = false, has_ballots = false;
    bool has_opencl_3 = false; ///< else they are of OpenCL C 2.0

    bool operator==(const device_traits&) const = default;
};

} // namespace fusel::detail
