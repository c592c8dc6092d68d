#pragma once

// Text that goes before the user's functions and kernels, and options for their compiler.

#include <fusel/ir/function.hpp>
#include <fusel/runtime/process_wide.hpp>
#include <vexcl/core/objects.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace vex {
namespace detail {

using text_stack = std::vector<std::string>;

inline std::string joined(const text_stack& texts, std::string_view separator) {
    std::string all;
    for (const std::string& text : texts) fusel::detail::append(all, {all.empty() ? "" : separator, text});
    return all;
}

/// For each device, a stack of texts. All of them count, the oldest first.
class text_stacks {
public:
    std::atomic<bool> is_used = false;

    void push(const std::vector<command_queue>& queues, const std::string& text) {
        const std::lock_guard lock(mutex_);
        for (const backend::device_id device : devices_of(queues)) stacks_[device].push_back(text);
        is_used = true;
    }

    void pop(const std::vector<command_queue>& queues) {
        const std::lock_guard lock(mutex_);
        for (const backend::device_id device : devices_of(queues))
            if (text_stack& stack = stacks_[device]; !stack.empty()) stack.pop_back();
    }

    text_stack of(const command_queue& queue) {
        const std::lock_guard lock(mutex_);
        return stacks_[backend::get_device_id(queue)];
    }

    /// An expression is made before its devices are known, so all that have a text must agree.
    text_stack common() {
        const std::lock_guard lock(mutex_);
        const text_stack* found = nullptr;
        for (const auto& [device, stack] : stacks_) {
            if (stack.empty()) continue;
            if (found != nullptr && *found != stack)
                fusel::detail::fail<fusel::unsupported>({"devices have different program headers or compile options"});
            found = &stack;
        }
        return found != nullptr ? *found : text_stack();
    }

private:
    std::mutex mutex_;
    std::map<backend::device_id, text_stack> stacks_;

    /// Several queues may have one device, which must not get a declaration twice.
    static std::set<backend::device_id> devices_of(const std::vector<command_queue>& queues) {
        std::set<backend::device_id> devices;
        for (const command_queue& queue : queues) devices.insert(backend::get_device_id(queue));
        return devices;
    }
};

struct preludes {
    text_stacks program_header, compile_options;

    static preludes& get() {
        static auto& only = fusel::detail::process_wide<preludes>(fusel::detail::singleton::vex_preludes);
        return only;
    }
};

/// The preambles that a stack of headers becomes. fusel writes a text only once, but a header that is pushed again may
/// undo the one between, so each gets its number. Only a header pushed for each queue of a device in turn counts once.
inline text_stack as_preambles(text_stack headers) {
    headers.erase(std::unique(headers.begin(), headers.end()), headers.end());
    for (std::size_t k = 0; k < headers.size(); ++k)
        headers[k] = fusel::detail::concat({"// program header ", k + 1, "\n", headers[k]});
    return headers;
}

/// A function, with the headers and the options that are pushed now.
inline const fusel::detail::function* with_prelude(const fusel::detail::function* plain) {
    preludes& now = preludes::get();
    if (!now.program_header.is_used && !now.compile_options.is_used) return plain;
    fusel::detail::function changed = *plain;
    const text_stack headers = as_preambles(now.program_header.common());
    changed.preambles.insert(changed.preambles.begin(), headers.begin(), headers.end());
    changed.options = joined(now.compile_options.common(), " ");
    return intern(std::move(changed));
}

} // namespace detail

/// `push_`, `pop_`, `get_` and `scoped_` of this name, each for a queue or a list of them.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define FUSEL_DETAIL_VEX_STACK(name, separator)                                                                        \
    inline std::string get_##name(const command_queue& queue) {                                                        \
        return detail::joined(detail::preludes::get().name.of(queue), separator);                                      \
    }                                                                                                                  \
    inline void push_##name(const std::vector<command_queue>& queues, const std::string& text) {                       \
        detail::preludes::get().name.push(queues, text);                                                               \
    }                                                                                                                  \
    inline void pop_##name(const std::vector<command_queue>& queues) { detail::preludes::get().name.pop(queues); }     \
    inline void push_##name(const command_queue& queue, const std::string& text) {                                     \
        push_##name(std::vector{queue}, text);                                                                         \
    }                                                                                                                  \
    inline void pop_##name(const command_queue& queue) { pop_##name(std::vector{queue}); }                             \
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

FUSEL_DETAIL_VEX_STACK(program_header, "\n");
FUSEL_DETAIL_VEX_STACK(compile_options, " ");

#undef FUSEL_DETAIL_VEX_STACK

} // namespace vex
