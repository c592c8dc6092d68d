#pragma once

#include <fusel/container/mapped_range.hpp>
#include <fusel/runtime/block.hpp>

#include <cstddef>
#include <memory>

namespace fusel::detail {

FUSEL_DETAIL_COLD FUSEL_DETAIL_API std::shared_ptr<void> map_part(const storage& data, std::size_t d, bool writable) {
    if (data.part_size(d) == 0 || !data.ctx->is_here(d)) return nullptr;
    data.blocks[d]->fit_exactly();
    cl_command_queue queue = data.ctx->parts[d]->queue();
    cl_int status = CL_SUCCESS;
    void* start =
        clEnqueueMapBuffer(queue, data.handle(d), CL_TRUE, writable ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ, 0,
                           data.part_size(d) * data.element_bytes, 0, nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    std::shared_ptr<void> mapping(start, [queue, ctx = data.ctx, mapped = data.blocks[d]](void* address) {
        clEnqueueUnmapMemObject(queue, mapped->handle(), address, 0, nullptr, nullptr);
        if (process::exiting()) clFinish(queue);
    });
    data.ctx->after_own_wait();
    return mapping;
}

} // namespace fusel::detail
