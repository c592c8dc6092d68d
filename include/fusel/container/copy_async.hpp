#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/copy.hpp>
#include <fusel/runtime/transfer.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace fusel {

/// A copy under way. Its host memory must stay, and stay untouched, until `wait()`; the destructor waits too.
class [[nodiscard]] pending_copy {
public:
    pending_copy() = default;
    pending_copy(pending_copy&& other) noexcept = default;
    pending_copy(const pending_copy&) = delete;
    pending_copy& operator=(const pending_copy&) = delete;
    ~pending_copy() { settle(); }

    pending_copy& operator=(pending_copy&& other) noexcept;

    /// Starts moving a range of bytes, after the statements queued so far.
    pending_copy(detail::direction way, detail::byte_range range, void* host, std::size_t bytes,
                 const std::vector<cl::CommandQueue>& queues);

    /// Stands for all that is queued in a context so far.
    explicit pending_copy(detail::context_state& ctx);

    void wait();

private:
    std::shared_ptr<detail::context_state> ctx_;
    std::vector<detail::counted_ptr<detail::block>>
        blocks_; // kept from the pool, which knows only the context's queues
    std::vector<cl::Event> events_;

    cl_int settle() noexcept;

    void check_queues(const std::vector<cl::CommandQueue>& queues) const;
};

/// As `copy`, but it returns before the data has moved, unless the host must convert or gather elements.
///
/// With `queues`, one for each device, the copy follows the statements queued so far and runs beside later ones;
/// those must leave the vector alone until `wait()`.
template <class From, class To>
    requires requires(From&& from, To&& to) { fusel::copy(from, to); }
pending_copy copy_async(From&& from, To&& to, const std::vector<cl::CommandQueue>& queues = {}) {
    using namespace detail;
    if constexpr (host_range<From>) {
        // A temporary that owns its elements is gone before they move.
        if constexpr (contiguous_of<From, value_t<To>> && std::ranges::borrowed_range<From>) {
            const auto target = host_order(borrow_tree(to));
            check_copy_sizes(host_size(from), shape_of(target).count());
            auto* host = const_cast<value_t<To>*>(std::ranges::data(from)); // it is only read
            statement s;
            if (const byte_range direct = s.bytes_of(lower_whole(target, s));
                direct.data != nullptr && !direct.by_lines)
                return {direction::up, direct, host, host_size(from) * sizeof(value_t<To>), queues};
        }
    } else if constexpr (host_range<To>) {
        if constexpr (contiguous_of<To, value_t<From>> && std::ranges::borrowed_range<To>) {
            const auto source = host_order(borrow_tree(from));
            check_copy_sizes(shape_of(source).count(), host_size(to));
            const std::size_t bytes = host_size(to) * sizeof(value_t<From>);
            statement s;
            const byte_range direct = s.bytes_of(lower_whole(source, s));
            if (direct.data != nullptr && !direct.by_lines && !std::same_as<value_t<From>, bool>)
                return {direction::down, direct, std::ranges::data(to), bytes, queues};
            if constexpr (expression<From>) {
                const storage computed = materialize<value_t<From>>(source);
                return {direction::down, {&computed, 0}, std::ranges::data(to), bytes, queues};
            }
        }
    }
    fusel::copy(from, to);
    context_state* target = nullptr;
    if constexpr (!host_range<To>) target = extent_of(borrow_tree(to)).ctx;
    return target != nullptr ? pending_copy(*target) : pending_copy();
}

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/container/copy_async.ipp>
#endif

#include <fusel/base/pop_macros.inc>
