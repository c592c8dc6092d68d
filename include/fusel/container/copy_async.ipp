#pragma once

#include <fusel/container/copy_async.hpp>
#include <fusel/runtime/block.hpp>
#include <fusel/runtime/staging.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusel {

FUSEL_DETAIL_API pending_copy& pending_copy::operator=(pending_copy&& other) noexcept {
    if (this == &other) return *this;
    settle();
    events_ = std::exchange(other.events_, {});
    blocks_ = std::move(other.blocks_);
    ctx_ = std::move(other.ctx_);
    return *this;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API pending_copy::pending_copy(detail::direction way, detail::byte_range range,
                                                              void* host, std::size_t bytes,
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
            if (!queues.empty()) data.blocks[d]->fit_exactly();
            cl_command_queue queue = queues.empty() ? ctx_->parts[d]->queue() : queues[d]();
            const cl::Event queued = queues.empty() ? cl::Event() : ctx_->parts[d]->mark();
            const detail::move_order order{way, data.handle(d), offset, static_cast<std::byte*>(host) + done, size};
            detail::check(order.enqueue(queue, &events_.emplace_back()(), queued()), "a transfer");
            clFlush(queue);
        });
    detail::count_transfer(*ctx_, way, bytes);
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API pending_copy::pending_copy(detail::context_state& ctx)
    : ctx_(ctx.shared_from_this()) {
    for (const auto& p : ctx.parts)
        if (p->is_here()) events_.push_back(p->mark());
}

FUSEL_DETAIL_API void pending_copy::wait() {
    const cl_int status = settle();
    const auto ctx = std::exchange(ctx_, nullptr);
    detail::check(status, "a transfer");
    if (ctx) ctx->after_wait();
}

FUSEL_DETAIL_API cl_int pending_copy::settle() noexcept {
    cl_int status = CL_SUCCESS;
    for (const cl::Event& event : events_)
        if (event() != nullptr) status = std::min(status, clWaitForEvents(1, &event()));
    events_.clear();
    blocks_.clear();
    return status;
}

FUSEL_DETAIL_API void pending_copy::check_queues(const std::vector<cl::CommandQueue>& queues) const {
    if (!queues.empty() && queues.size() != ctx_->size())
        detail::fail<invalid_argument>({"there are ", queues.size(), " queues for ", ctx_->size(), " devices"});
    for (std::size_t d = 0; d < queues.size(); ++d) {
        const detail::part& own = *ctx_->parts[d];
        if (queues[d]() == nullptr ||
            detail::query<cl_context>(clGetCommandQueueInfo, queues[d](), CL_QUEUE_CONTEXT) != own.context())
            detail::fail<context_mismatch>({"queue ", d, " is not of device ", d, "'s OpenCL context"});
        if (detail::query<cl_device_id>(clGetCommandQueueInfo, queues[d](), CL_QUEUE_DEVICE) != own.device())
            detail::fail<context_mismatch>(
                {"queue ", d, " is of another device than device ", d, ", ", detail::describe(own.device)});
    }
}

} // namespace fusel
