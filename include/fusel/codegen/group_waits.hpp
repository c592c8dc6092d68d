#pragma once

// How one work-group waits for others of the same launch, on a device that `has_grid_barrier`.
//
// A group that has finished its work passes a barrier, and then one of its work-items calls `count_finished`. One
// work-item of the waiting group calls `wait_until`, and then that group passes a barrier. It now sees all that the
// others have stored.

#include <fusel/codegen/device_traits.hpp>

#include <string_view>

namespace fusel::detail {

/// The acquiring load also empties the first-level cache, so that the group's later loads see what the others stored.
inline constexpr std::string_view waiting_by_ptx = R"(
    void wait_until(volatile global int* count, int wanted) {
        int seen;
        do {
            asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(seen) : "l"(count) : "memory");
        } while (seen < wanted);
    }
    void count_finished(volatile global int* count) {
        asm volatile("red.release.gpu.global.add.s32 [%0], 1;" :: "l"(count) : "memory");
    })";

/// This is enough where all caches are coherent, as a CPU's are.
inline constexpr std::string_view waiting_by_atomics = R"(
    void wait_until(volatile global int* count, int wanted) {
        while (atomic_add(count, 0) < wanted) {}
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    void count_finished(volatile global int* count) {
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_inc(count);
    })";

/// The definitions of `wait_until` and `count_finished`.
constexpr std::string_view waiting_functions(const device_traits& device) {
    return device.has_ptx ? waiting_by_ptx : waiting_by_atomics;
}

} // namespace fusel::detail
