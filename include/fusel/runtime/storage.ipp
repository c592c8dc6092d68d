#pragma once

#include <fusel/runtime/block.hpp>
#include <fusel/runtime/storage.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fusel::detail {

FUSEL_DETAIL_API void retain(const block* held) { add_holder(*held); }
FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API void release(const block* held) { drop_holder(held); }
FUSEL_DETAIL_API void retain(const attachment* held) { add_holder(*held); }
FUSEL_DETAIL_API void release(const attachment* held) { drop_holder(held); }

FUSEL_DETAIL_API storage::storage() = default;
FUSEL_DETAIL_API storage::storage(storage&& other) noexcept = default;
FUSEL_DETAIL_API storage& storage::operator=(storage&& other) noexcept = default;
FUSEL_DETAIL_API storage::~storage() = default;

FUSEL_DETAIL_API storage::storage(context_state& owner, std::size_t element, std::vector<std::size_t> cuts,
                                  cl_mem_flags memory)
    : ctx(owner.shared_from_this()), element_bytes(element), offsets(std::move(cuts)), blocks(owner.size()),
      flags((memory & (CL_MEM_READ_ONLY | CL_MEM_READ_WRITE)) == 0 ? memory & ~cl_mem_flags{CL_MEM_WRITE_ONLY}
                                                                   : memory) {
    if (size() > static_cast<std::size_t>(far_index) / element) fail_to_hold(owner, size(), element);
    for (std::size_t d = 0; d < blocks.size(); ++d)
        if (part_size(d) > 0) blocks[d] = counted_ptr(new block(owner, d, part_size(d) * element, flags));
    find_home();
}

FUSEL_DETAIL_API storage::storage(context_state& owner, std::size_t element, std::size_t n, cl_mem_flags memory)
    : storage(owner, element, split(owner.weights, n), memory) {}

FUSEL_DETAIL_API storage storage::on_lead(context_state& owner, std::size_t element, std::size_t n) {
    std::vector<std::size_t> cuts(owner.size() + 1, n);
    std::fill_n(cuts.begin(), owner.lead + 1, 0);
    return {owner, element, std::move(cuts)};
}

FUSEL_DETAIL_API cl::Buffer storage::expose(std::size_t d) const {
    return blocks[d] ? blocks[d]->expose() : cl::Buffer();
}

FUSEL_DETAIL_API void storage::order_queues() const {
    if (!roams) return;
    ctx->order_around(*ctx->parts[home], true);
    ctx->order_around(*ctx->parts[home], false);
}

FUSEL_DETAIL_API void storage::stamp_written(std::uint64_t fault_stamp) const {
    for (const counted_ptr<block>& written : blocks)
        if (written && fault_stamp != 0) written->fault_stamp = fault_stamp;
}

FUSEL_DETAIL_API cl_mem storage::handle(std::size_t d) const {
    if (blocks[d]) blocks[d]->make_current(data_use::change);
    return current_handle(d);
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API cl_mem storage::current_handle(std::size_t d) const {
    if (!blocks[d]) return nullptr;
    blocks[d]->get_memory();
    order_queues();
    if (std::uint64_t stamp = blocks[d]->fault_stamp; stamp != 0 && !ctx->faults.note_use(stamp))
        blocks[d]->fault_stamp.compare_exchange_strong(stamp, 0);
    return blocks[d]->handle();
}

FUSEL_DETAIL_API bool storage::is_private() const {
    for (const counted_ptr<block>& b : blocks)
        if (b && !b->is_private()) return false;
    return !wrapped;
}

FUSEL_DETAIL_API void storage::find_home() {
    for (std::size_t d = 0; d < blocks.size(); ++d)
        if (blocks[d] && part_size(d) == size()) home = d;
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API void storage::fail_to_hold(context_state& owner, std::size_t n,
                                                              std::size_t element) {
    fail<out_of_memory>({"cannot allocate ", n, " x ", element, " bytes; the devices' limit is ", capacity_of(owner)});
}

FUSEL_DETAIL_API storage make_cut(context_state& ctx, std::size_t element, const std::vector<std::size_t>& cuts,
                                  cl_mem_flags flags) {
    storage made;
    ctx.together(cuts.back(), [&] { made = storage(ctx, element, cuts, flags); });
    return made;
}

FUSEL_DETAIL_NOINLINE FUSEL_DETAIL_API storage make_line(context_state& ctx, std::size_t element, std::size_t n,
                                                         cl_mem_flags flags) {
    storage made;
    ctx.together(n, [&] { made = storage(ctx, element, n, flags); });
    return made;
}

/// A device that shares the host's memory uses a `CL_MEM_USE_HOST_PTR` buffer where it lies, and may crash on a load
/// of 16 bytes from an address that is no multiple of 16. A GPU's schedule always has such loads.
FUSEL_DETAIL_COLD inline void check_host_alignment(const cl::Buffer& buffer, const part& where, std::size_t element) {
    constexpr std::size_t widest_load = 16;
    const bool has_wide_loads = where.kernels->traits.gpu_schedule || element % widest_load == 0;
    const auto start = reinterpret_cast<std::uintptr_t>(query<void*>(clGetMemObjectInfo, buffer(), CL_MEM_HOST_PTR));
    if (has_wide_loads && start % widest_load != 0 && shares_host_memory(where.device))
        fail<invalid_argument>({"the host memory of a buffer to wrap starts ", start % widest_load,
                                " bytes past a multiple of 16, which ", describe(where.device),
                                ", cannot load; allocate it with alignas(16) or std::aligned_alloc"});
}

inline bool belongs_to(const cl::Buffer& buffer, const part& where) {
    return query<cl_context>(clGetMemObjectInfo, buffer(), CL_MEM_CONTEXT) == where.context();
}

/// A buffer for each part. All are null but that of the first part whose OpenCL context has `lone`, or of the last.
FUSEL_DETAIL_COLD inline std::vector<cl::Buffer> place_lone_buffer(const context_state& ctx, const cl::Buffer& lone) {
    std::vector<cl::Buffer> buffers(ctx.size());
    std::size_t d = 0;
    while (d + 1 < ctx.size() && lone() != nullptr && !belongs_to(lone, *ctx.parts[d])) ++d;
    buffers[d] = lone;
    return buffers;
}

FUSEL_DETAIL_COLD inline void check_is_given_once(const std::vector<cl::Buffer>& buffers, std::size_t d) {
    for (std::size_t earlier = 0; earlier < d; ++earlier)
        if (buffers[earlier]() == buffers[d]())
            fail<invalid_argument>({"parts ", earlier, " and ", d, " are one buffer"});
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API storage wrap_buffers(context_state& ctx, std::size_t element,
                                                        std::vector<cl::Buffer> buffers, const std::size_t* n) {
    ctx.refuse_ranks("wrapping a buffer");
    const bool lone = buffers.size() == 1;
    if (lone) {
        if (buffers[0]() == nullptr && (n == nullptr || *n > 0)) fail<invalid_argument>({"the buffer to wrap is null"});
        buffers = place_lone_buffer(ctx, buffers[0]);
    }
    if (buffers.size() != ctx.size())
        fail<invalid_argument>({"there are ", buffers.size(), " buffers for ", ctx.size(), " devices"});

    storage data(ctx, element, std::size_t{0});
    data.wrapped = true;
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        std::size_t room = 0;
        if (buffers[d]() != nullptr) {
            if (!belongs_to(buffers[d], *ctx.parts[d]))
                fail<context_mismatch>({"a buffer to wrap is not of device ", d, "'s OpenCL context"});
            check_is_given_once(buffers, d);
            check_host_alignment(buffers[d], *ctx.parts[d], element);
            data.flags |= query<cl_mem_flags>(clGetMemObjectInfo, buffers[d](), CL_MEM_FLAGS) & kernel_access_flags;
            room = query<std::size_t>(clGetMemObjectInfo, buffers[d](), CL_MEM_SIZE) / element;
        }
        data.offsets[d + 1] = n != nullptr ? std::min(*n, data.offsets[d] + room) : data.offsets[d] + room;
        if (data.part_size(d) > 0) data.blocks[d] = counted_ptr(new block(buffers[d]));
    }
    if (n != nullptr && data.size() < *n)
        fail<size_mismatch>({"cannot wrap ", *n, " elements in buffers that hold ", data.size()});
    data.find_home();
    for (std::size_t d = 0; lone && data.home != no_part && d < ctx.size(); ++d)
        data.roams = data.roams || (belongs_to(buffers[data.home], *ctx.parts[d]) &&
                                    ctx.parts[d]->device() != ctx.parts[data.home]->device());
    return data;
}

} // namespace fusel::detail
