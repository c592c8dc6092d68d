#pragma once

#include <fusel/interop/compat/vexcl/filter.hpp>
#include <fusel/interop/compat/vexcl/partitioning.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <ostream>
#include <vector>

namespace vex {

/// Devices and their queues. It is empty, and false, if no device passes the filter.
class Context { // NOLINT(*-identifier-naming)
public:
    explicit Context(const Filter::General& wanted)
        : Context({}, fusel::detail::make_queues(wanted.select(fusel::detail::all_devices()))) {}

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
    operator const std::vector<command_queue>&() const { return queue(); }

    /// These throw `fusel::out_of_range`.
    [[nodiscard]] const command_queue& queue(std::size_t d) const {
        if (d >= size())
            fusel::detail::fail<fusel::out_of_range>({"there is no device ", d, " in a context of ", size()});
        return queue()[d];
    }
    [[nodiscard]] backend::device device(std::size_t d) const { return backend::get_device(queue(d)); }
    [[nodiscard]] backend::context context(std::size_t d) const { return backend::get_context(queue(d)); }

    [[nodiscard]] const std::vector<backend::context>& context() const { return set_->contexts; }

    [[nodiscard]] std::size_t size() const { return queue().size(); }
    [[nodiscard]] bool empty() const { return size() == 0; }
    explicit operator bool() const { return !empty(); }

    void finish() const {
        if (!empty()) fusel_context(queue()).finish();
    }

    /// A numbered line for each device.
    friend std::ostream& operator<<(std::ostream& out, const Context& ctx) {
        for (std::size_t d = 0; d < ctx.size(); ++d)
            out << d + 1 << ". " << fusel::detail::device_text(ctx.device(d), CL_DEVICE_NAME) << " ("
                << fusel::detail::platform_text(ctx.device(d), CL_PLATFORM_NAME) << ")\n";
        return out;
    }

private:
    friend const Context& current_context();

    std::shared_ptr<detail::queue_set> set_;

    Context() = default;

    static Context& latest() {
        return *static_cast<Context*>(
            fusel::detail::process_wide(fusel::detail::singleton::vex_context, []() -> void* { return new Context; }));
    }
};

/// The `Context` that was made last. Throws `fusel::no_device` if there has been none.
inline const Context& current_context() {
    if (!Context::latest().set_) fusel::detail::fail<fusel::no_device>({"no vex::Context has been made"});
    return Context::latest();
}

} // namespace vex
