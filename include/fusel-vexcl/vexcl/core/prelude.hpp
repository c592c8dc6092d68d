#pragma once

// Text that goes before the user's functions and kernels, and options for their compiler.

#include <fusel/ir/function.hpp>
#include <fusel/runtime/process_wide.hpp>
#include <vexcl/core/objects.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace vex {
namespace detail {

/// For each device, a stack of texts of which the top one counts.
class text_stacks {
public:
    std::atomic<bool> is_used = false;

    void push(const command_queue& queue, const std::string& text) {
        const std::lock_guard lock(mutex_);
        stacks_[backend::get_device_id(queue)].push_back(text);
        is_used = true;
    }

    void pop(const command_queue& queue) {
        const std::lock_guard lock(mutex_);
        if (auto& stack = stacks_[backend::get_device_id(queue)]; !stack.empty()) stack.pop_back();
    }

    std::string top(const command_queue& queue) {
        const std::lock_guard lock(mutex_);
        const auto& stack = stacks_[backend::get_device_id(queue)];
        return stack.empty() ? std::string() : stack.back();
    }

    /// An expression is made before its devices are known, so all that have a text must agree.
    std::string common_top() {
        const std::lock_guard lock(mutex_);
        const std::string* found = nullptr;
        for (const auto& [device, stack] : stacks_) {
            if (stack.empty()) continue;
            if (found != nullptr && *found != stack.back())
                fusel::detail::fail<fusel::unsupported>({"devices have different program headers or compile options"});
            found = &stack.back();
        }
        return found != nullptr ? *found : std::string();
    }

private:
    std::mutex mutex_;
    std::map<backend::device_id, std::vector<std::string>> stacks_;
};

struct preludes {
    text_stacks program_header, compile_options;

    static preludes& get() {
        static auto& only = fusel::detail::process_wide<preludes>(fusel::detail::singleton::vex_preludes);
        return only;
    }
};

/// A function, with the header and the options that are pushed now.
inline const fusel::detail::function* with_prelude(const fusel::detail::function* plain) {
    preludes& now = preludes::get();
    if (!now.program_header.is_used && !now.compile_options.is_used) return plain;
    fusel::detail::function changed = *plain;
    if (const std::string header = now.program_header.common_top(); !header.empty())
        changed.preambles.insert(changed.preambles.begin(), header);
    changed.options = now.compile_options.common_top();
    return intern(std::move(changed));
}

} // namespace detail

/// `push_`, `pop_`, `get_` and `scoped_` of this name, each for a queue or a list of them.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define FUSEL_DETAIL_VEX_STACK(name)                                                                                   \
    inline std::string get_##name(const command_queue& queue) { return detail::preludes::get().name.top(queue); }      \
    inline void push_##name(const command_queue& queue, const std::string& text) {                                     \
        detail::preludes::get().name.push(queue, text);                                                                \
    }                                                                                                                  \
    inline void pop_##name(const command_queue& queue) { detail::preludes::get().name.pop(queue); }                    \
    inline void push_##name(const std::vector<command_queue>& queues, const std::string& text) {                       \
        for (const command_queue& queue : queues) push_##name(queue, text);                                            \
    }                                                                                                                  \
    inline void pop_##name(const std::vector<command_queue>& queues) {                                                 \
        for (const command_queue& queue : queues) pop_##name(queue);                                                   \
    }                                                                                                                  \
    class scoped_##name {                                                                                              \
    public:                                                                                                            \
        scoped_##name(std::vector<command_queue> queues, const std::string& text) : queues_(std::move(queues)) {       \
            push_##name(queues_, text);                                                                                \
        }                                                                                                              \
        scoped_##name(const command_queue& queue, const std::string& text)                                             \
            : scoped_##name(std::vector{queue}, text) {}                                                               \
        scoped_##name(const scoped_##name&) = delete;                                                                  \
        scoped_##name& operator=(const scoped_##name&) = delete;                                                       \
        ~scoped_##name() { pop_##name(queues_); }                                                                      \
                                                                                                                       \
    private:                                                                                                           \
        std::vector<command_queue> queues_;                                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

FUSEL_DETAIL_VEX_STACK(program_header);
FUSEL_DETAIL_VEX_STACK(compile_options);

#undef FUSEL_DETAIL_VEX_STACK

} // namespace vex
