#pragma once

#include <vexcl/vector.hpp>

#include <map>
#include <mutex>
#include <utility>

namespace vex::detail {

/// Keeps a kernel of the user's for each device, and with it the OpenCL context, until it is erased.
class kernel_cache {
    using key = std::pair<backend::context_id, backend::device_id>;
    using kernels = std::map<key, backend::kernel>;

public:
    using iterator = kernels::iterator;

    /// The kernel is the `second` of the result, unless that is `end()`.
    iterator find(const command_queue& queue) {
        const std::lock_guard lock(mutex_);
        return kernels_.find(key_of(queue));
    }

    iterator end() { return kernels_.end(); }

    /// A kernel that is there already stays.
    iterator insert(const command_queue& queue, backend::kernel built) {
        const std::lock_guard lock(mutex_);
        return kernels_.emplace(key_of(queue), std::move(built)).first;
    }

    void erase(const command_queue& queue) {
        const std::lock_guard lock(mutex_);
        kernels_.erase(key_of(queue));
    }

    void clear() {
        const std::lock_guard lock(mutex_);
        kernels_.clear();
    }

private:
    std::mutex mutex_;
    kernels kernels_;

    /// Several devices may share a context, and a kernel is built for one of them.
    static key key_of(const command_queue& queue) {
        return {backend::get_context_id(queue), backend::get_device_id(queue)};
    }
};

} // namespace vex::detail
