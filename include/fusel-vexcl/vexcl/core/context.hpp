#pragma once

#include <vexcl/core/filter.hpp>
#include <vexcl/core/partitioning.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <ostream>
#include <utility>
#include <vector>

namespace vex {
namespace backend {

inline std::vector<device> device_list(const Filter::General& wanted) {
    return wanted.select(fusel::detail::all_devices());
}

/// An OpenCL context and a queue for each device. The queues are in order, whatever the properties say.
inline std::pair<std::vector<context>, std::vector<command_queue>> queue_list(const Filter::General& wanted,
                                                                              command_queue_properties properties = 0) {
    const auto queues = fusel::detail::make_queues(
        device_list(wanted), properties & ~command_queue_properties{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE});
    std::vector<context> contexts(queues.size());
    std::transform(queues.begin(), queues.end(), contexts.begin(), get_context);
    return {contexts, queues};
}

} // namespace backend

using backend::device_list, backend::queue_list; // NOLINT(*-unused-using-decls)

class Context; // NOLINT(*-identifier-naming)

/// Holds what `current_context()` gives. Each new `Context` sets it.
template <bool = true> struct StaticContext { // NOLINT(*-identifier-naming)
    static void set(const Context& ctx);
    static const Context& get();
};

/// Devices and their queues. It is empty, and false, if no device passes the filter.
class Context { // NOLINT(*-identifier-naming)
public:
    explicit Context(const Filter::General& wanted, backend::command_queue_properties properties = 0)
        : Context(backend::queue_list(wanted, properties)) {}

    /// On the caller's queues, each of which knows its OpenCL context.
    Context(const std::vector<backend::context>& /*contexts*/, const std::vector<command_queue>& queues)
        : set_(std::make_shared<detail::queue_set>(detail::queue_set{queues})) {
        for (const command_queue& q : queues) set_->contexts.push_back(backend::get_context(q));
        detail::registry& all = detail::registry::get();
        const std::lock_guard lock(all.mutex);
        all.sets.push_back(set_);
        latest().set_ = set_;
    }

    [[nodiscard]] const std::vector<command_queue>& queue() const { return set_->queues; }
    [[nodiscard]] std::vector<command_queue>& queue() { return set_->queues; }
    operator const std::vector<command_queue>&() const { return queue(); }

    [[nodiscard]] const std::vector<backend::context>& context() const { return set_->contexts; }
    [[nodiscard]] std::vector<backend::context>& context() { return set_->contexts; }

    /// These throw `fusel::out_of_range`.
    [[nodiscard]] const command_queue& queue(std::size_t d) const { return of_device(set_->queues, d); }
    [[nodiscard]] command_queue& queue(std::size_t d) { return of_device(set_->queues, d); }
    [[nodiscard]] const backend::context& context(std::size_t d) const { return of_device(set_->contexts, d); }
    [[nodiscard]] backend::context& context(std::size_t d) { return of_device(set_->contexts, d); }
    [[nodiscard]] backend::device device(std::size_t d) const { return backend::get_device(queue(d)); }

    [[nodiscard]] std::size_t size() const { return queue().size(); }
    [[nodiscard]] bool empty() const { return size() == 0; }
    explicit operator bool() const { return !empty(); }
    template <std::same_as<bool> Bool> operator Bool() const { return !empty(); } // and not to a size

    void finish() const {
        if (!empty()) fusel_context(queue()).finish();
    }

    /// A numbered line for each device.
    friend std::ostream& operator<<(std::ostream& out, const Context& ctx) { return out << ctx.queue(); }

private:
    template <bool> friend struct StaticContext;

    std::shared_ptr<detail::queue_set> set_;

    Context() = default;
    explicit Context(const std::pair<std::vector<backend::context>, std::vector<command_queue>>& both)
        : Context(both.first, both.second) {}

    template <class T> static T& of_device(std::vector<T>& list, std::size_t d) {
        if (d >= list.size())
            fusel::detail::fail<fusel::out_of_range>({"there is no device ", d, " in a context of ", list.size()});
        return list[d];
    }

    static Context& latest() {
        return *static_cast<Context*>(
            fusel::detail::process_wide(fusel::detail::singleton::vex_context, []() -> void* { return new Context; }));
    }
};

template <bool Any> void StaticContext<Any>::set(const Context& ctx) {
    const std::lock_guard lock(detail::registry::get().mutex);
    Context::latest().set_ = ctx.set_;
}

template <bool Any> const Context& StaticContext<Any>::get() {
    if (!Context::latest().set_) fusel::detail::fail<fusel::no_device>({"no vex::Context has been made"});
    return Context::latest();
}

/// Kernels belong to their context and end with it, so these have nothing to release.
inline void purge_caches() {}
inline void purge_caches(const command_queue& /*queue*/) {}
inline void purge_caches(const std::vector<command_queue>& /*queues*/) {}

/// The `Context` that was made or set last. Throws `fusel::no_device` if there has been none.
inline const Context& current_context() { return StaticContext<>::get(); }

} // namespace vex
