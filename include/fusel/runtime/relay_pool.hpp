#pragma once

#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/pinned_memory.hpp>
#include <fusel/runtime/queues.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <mutex>
#include <utility>

namespace fusel::detail {

/// Pinned memory through which the host forwards data to or from one device.
struct relay {
    std::byte* host = nullptr;
    std::size_t capacity = 0;
    cl::Buffer arrived; ///< a copy of `host` on the device, made by the first upload
    cl::Event last_use; ///< the relay may be filled again once this is complete
    bool is_taken = false;
};

/// The relays of one part, and a second queue that uploads them while the part's own queue runs a kernel.
class relay_pool {
public:
    relay_pool(pinned_memory& pinned, const cl::Context& context, const cl::Device& device)
        : pinned_(pinned), context_(context), device_(device) {}
    relay_pool(const relay_pool&) = delete;
    relay_pool& operator=(const relay_pool&) = delete;
    ~relay_pool() {
        if (upload_queue_() != nullptr) clFinish(upload_queue_());
    }

    /// A relay of at least `bytes`, or null if the pool may pin no more memory.
    FUSEL_DETAIL_NOINLINE relay* take(std::size_t bytes) {
        const std::lock_guard lock(mutex_);
        relay* found = find(bytes, true);
        if (found == nullptr) found = add(std::max(std::bit_ceil(bytes), least_capacity));
        if (found == nullptr) found = find(bytes, false);
        if (found == nullptr) return nullptr;
        if (const cl::Event used = std::exchange(found->last_use, {}); used() != nullptr)
            check_on(device_, clWaitForEvents(1, &used()), "an exchange");
        found->is_taken = true;
        return found;
    }

    void give_back(relay& taken) noexcept {
        const std::lock_guard lock(mutex_);
        taken.is_taken = false;
    }

    /// Starts copying the first `bytes` of a relay to its buffer `arrived`, and sets its `last_use` to that copy.
    FUSEL_DETAIL_NOINLINE void upload(relay& taken, std::size_t bytes, cl_command_queue queue) const {
        cl_int status = CL_SUCCESS;
        if (taken.arrived() == nullptr)
            taken.arrived = cl::Buffer(clCreateBuffer(context_(), CL_MEM_READ_WRITE, taken.capacity, nullptr, &status));
        check_on(device_, status, "clCreateBuffer");
        status =
            clEnqueueWriteBuffer(queue, taken.arrived(), CL_FALSE, 0, bytes, taken.host, 0, nullptr, &taken.last_use());
        check_on(device_, status, "an exchange");
        clFlush(queue);
    }

    cl_command_queue upload_queue() {
        const std::lock_guard lock(mutex_);
        if (upload_queue_() == nullptr) upload_queue_ = make_queue(context_(), device_);
        return upload_queue_();
    }

private:
    static constexpr std::size_t least_capacity = std::size_t{256} << 10U, most_pinned = std::size_t{64} << 20U;

    pinned_memory& pinned_;
    const cl::Context& context_;
    const cl::Device& device_;
    cl::CommandQueue upload_queue_;
    std::mutex mutex_;
    std::array<relay, 24> relays_;
    std::size_t count_ = 0, pinned_bytes_ = 0;

    static bool is_idle(const relay& r) {
        return r.last_use() == nullptr ||
               query<cl_int>(clGetEventInfo, r.last_use(), CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
    }

    relay* find(std::size_t bytes, bool must_be_idle) {
        for (std::size_t k = 0; k < count_; ++k) {
            relay& r = relays_[k];
            if (!r.is_taken && r.capacity >= bytes && (!must_be_idle || is_idle(r))) return &r;
        }
        return nullptr;
    }

    FUSEL_DETAIL_COLD relay* add(std::size_t capacity) {
        if (count_ == relays_.size() || pinned_bytes_ + capacity > most_pinned) return nullptr;
        try {
            relays_[count_].host = pinned_.allocate(capacity);
        } catch (const out_of_memory&) {
            return nullptr;
        }
        relays_[count_].capacity = capacity;
        pinned_bytes_ += capacity;
        return &relays_[count_++];
    }
};

} // namespace fusel::detail
