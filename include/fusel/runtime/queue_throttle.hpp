#pragma once

#include <fusel/runtime/opencl.hpp>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <utility>

namespace fusel::detail {

/// Keeps the host from running ahead of a queue without bound, since each waiting command takes host memory.
///
/// It puts a marker into the queue after every `period` commands, and then waits for the marker before that one. So the
/// device always has a whole period of work left, and the queue never holds more than two.
class queue_throttle {
public:
    void count_command(cl_command_queue queue) {
        if (++commands_ % period == 0) wait_for_previous_period(queue);
    }

private:
    static constexpr std::size_t period = 4096;

    std::atomic<std::size_t> commands_ = 0;
    std::mutex mutex_;
    cl::Event marker_;

    // The command that was counted is queued already, so a failure here is left to the next call that waits.
    FUSEL_DETAIL_COLD void wait_for_previous_period(cl_command_queue queue) {
        const std::lock_guard lock(mutex_);
        const cl::Event previous = std::exchange(marker_, {});
        clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker_());
        clFlush(queue);
        if (previous() != nullptr) clWaitForEvents(1, &previous());
    }
};

} // namespace fusel::detail
