#pragma once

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

    pending_copy& operator=(pending_copy&& other) noexcept {
        if (this == &other) return *this;
        settle();
        events_ = std::exchange(other.events_, {});
        blocks_ = std::move(other.blocks_);
        ctx_ = std::move(other.ctx_);
        return *this;
    }

    /// Starts moving a range of bytes, after the statements queued so far.
    FUSEL_DETAIL_COLD pending_copy(detail::direction way, detail::byte_range range, void* host, std::size_t bytes,
                                   const std::vector<cl::CommandQueue>& queues)
        : pending_copy() {
        const detail::storage& data = *range.data;
        if (bytes == 0) return;
        data.ctx->refuse_ranks("copy_async");
        ctx_ = data.ctx;
        blocks_ = data.blocks;
        check_queues(queues);
        detail::for_each_part(
            data, range.first, bytes, [&](std::size_t d, std::size_t offset, std::size_t done, std::size_t size) {
                cl_command_queue queue = queues.empty() ? ctx_->parts[d]->queue() : queues[d]();
                const cl::Event queued = queues.empty() ? cl::Event() : mark(*ctx_->parts[d]);
                const detail::move_order order{way, data.blocks[d]->handle(), offset,
                                               static_cast<std::byte*>(host) + done, size};
                detail::check(order.enqueue(queue, &events_.emplace_back()(), queued()), "a transfer");
                clFlush(queue);
            });
        detail::count_transfer(*ctx_, way, bytes);
    }

    /// Stands for all that is queued in a context so far.
    FUSEL_DETAIL_COLD explicit pending_copy(detail::context_state& ctx) : ctx_(ctx.shared_from_this()) {
        for (const auto& p : ctx.parts)
            if (p->is_here()) events_.push_back(mark(*p));
    }

    void wait() {
        const cl_int status = settle();
        const auto ctx = std::exchange(ctx_, nullptr);
        detail::check(status, "a transfer");
        if (ctx) ctx->after_wait();
    }

private:
    std::shared_ptr<detail::context_state> ctx_;
    std::vector<std::shared_ptr<detail::block>> blocks_; // kept from the pool, which knows only the context's queues
    std::vector<cl::Event> events_;

    cl_int settle() noexcept {
        cl_int status = CL_SUCCESS;
        for (const cl::Event& event : events_)
            if (event() != nullptr) status = std::min(status, clWaitForEvents(1, &event()));
        events_.clear();
        blocks_.clear();
        return status;
    }

    static cl::Event mark(const detail::part& where) {
        cl::Event marker;
        detail::check(clEnqueueMarkerWithWaitList(where.queue(), 0, nullptr, &marker()), "clEnqueueMarkerWithWaitList");
        clFlush(where.queue());
        return marker;
    }

    void check_queues(const std::vector<cl::CommandQueue>& queues) const {
        if (!queues.empty() && queues.size() != ctx_->size())
            detail::fail<invalid_argument>({"there are ", queues.size(), " queues for ", ctx_->size(), " devices"});
        for (std::size_t d = 0; d < queues.size(); ++d)
            if (queues[d]() == nullptr || detail::query<cl_context>(clGetCommandQueueInfo, queues[d](),
                                                                    CL_QUEUE_CONTEXT) != ctx_->parts[d]->context())
                detail::fail<context_mismatch>({"queue ", d, " is not of device ", d, "'s OpenCL context"});
    }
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
            if (const std::optional<byte_range> direct = bytes_of(target); direct && !direct->by_lines)
                return {direction::up, *direct, host, host_size(from) * sizeof(value_t<To>), queues};
        }
    } else if constexpr (host_range<To>) {
        if constexpr (contiguous_of<To, value_t<From>> && std::ranges::borrowed_range<To>) {
            const auto source = host_order(borrow_tree(from));
            check_copy_sizes(shape_of(source).count(), host_size(to));
            const std::size_t bytes = host_size(to) * sizeof(value_t<From>);
            if (const std::optional<byte_range> direct = bytes_of(source); direct && !direct->by_lines)
                return {direction::down, *direct, std::ranges::data(to), bytes, queues};
            if constexpr (expression<From>) {
                const storage computed = materialize<value_t<From>>(source);
                return {direction::down, {&computed, 0}, std::ranges::data(to), bytes, queues};
            }
        }
    }
    fusel::copy(from, to);
    extent target;
    if constexpr (!host_range<To>) measure(borrow_tree(to), target);
    return target.ctx != nullptr ? pending_copy(*target.ctx) : pending_copy();
}

} // namespace fusel
