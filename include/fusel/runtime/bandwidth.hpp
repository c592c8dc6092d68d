#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/runtime/opencl.hpp>

namespace fusel {

/// The sustained bandwidth of `a = b + s * c` on the queue's device, in GB/s, on data well past its caches.
/// Waits, and takes a fraction of a second.
[[nodiscard]] double measure_bandwidth(const cl::CommandQueue& queue);

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/runtime/bandwidth.ipp>
#endif

#include <fusel/base/pop_macros.inc>
