#pragma once

// A vector's parts as `device_vector`s.

#include <fusel/container/vector.hpp>
#include <vexcl/core/partitioning.hpp>

#include <cstddef>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace vex::detail {

/// The objects that `x(d)` refers to. They belong to one variable, so they are neither copied nor moved with its data.
template <class T> class part_buffers {
public:
    part_buffers() = default;
    part_buffers(const part_buffers& /*other*/) noexcept {}
    part_buffers& operator=(const part_buffers& /*other*/) noexcept { // NOLINT(*-self-assignment): it copies nothing
        let_go();
        return *this;
    }
    ~part_buffers() = default;

    /// Throws `fusel::out_of_range`.
    device_vector<T>& of(fusel::vector<T>& owner, std::size_t d) {
        const cl::Buffer buffer = owner.buffer(d);
        static auto& mutex = *new std::mutex; // programs often have a thread for each device
        const std::lock_guard lock(mutex);
        device_vector<T>& part = parts_[d];
        if (part.buffer_() != buffer()) part.buffer_ = buffer;
        if (!part.tell_owner_) part.tell_owner_ = [&owner, d](const cl::Buffer& other) { replace(owner, d, other); };
        return part;
    }

    /// Frees the buffers, once the vector has other ones.
    void let_go() noexcept {
        for (auto& [d, part] : parts_) const cl::Buffer released(std::move(part.buffer_));
    }

private:
    std::map<std::size_t, device_vector<T>> parts_;

    static void replace(fusel::vector<T>& owner, std::size_t d, const cl::Buffer& buffer) {
        std::vector<cl::Buffer> buffers(owner.nparts());
        for (std::size_t k = 0; k < buffers.size(); ++k) buffers[k] = k == d ? buffer : owner.buffer(k);
        auto changed = fusel::vector<T>::wrap(owner.context(), buffers, owner.size());
        if (changed.partition() != owner.partition())
            fusel::detail::fail<fusel::size_mismatch>(
                {"part ", d, " needs a buffer of ", owner.part_size(d), " elements"});
        owner.swap(changed);
    }
};

/// A vector each of whose parts is a buffer over its share of the host's memory.
template <class T>
fusel::vector<T> over_host_memory(const std::vector<command_queue>& queues, std::size_t n, const T* host,
                                  backend::mem_flags flags) {
    const fusel::context ctx = fusel_context(queues);
    const std::vector<std::size_t> cuts = ctx.partition(n);
    std::vector<cl::Buffer> buffers(queues.size());
    for (std::size_t d = 0; d < buffers.size(); ++d)
        buffers[d] = device_vector<T>(queues[d], cuts[d + 1] - cuts[d], host + cuts[d], flags).raw_buffer();
    return fusel::vector<T>::wrap(ctx, buffers, n);
}

} // namespace vex::detail
