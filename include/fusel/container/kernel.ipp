#pragma once

#include <fusel/container/kernel.hpp>
#include <fusel/runtime/context_state.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace fusel {

struct kernel::guard {
    std::mutex mutex;
};

FUSEL_DETAIL_COLD FUSEL_DETAIL_API kernel::kernel(const context& ctx, const std::string& source,
                                                  const std::string& name)
    : context_(ctx), name_(name), label_(detail::label_of(name, source)), guard_(std::make_shared<guard>()) {
    const detail::context_state& state = state_of(ctx);
    const std::size_t first = state.own_parts().first, last = state.own_parts().second;
    handles_.resize(state.size());
    state.together(0, [&] {
        for (std::size_t d = first; d < last; ++d)
            handles_[d] =
                state.parts[d]->kernels->programs.make_kernel(source, name, detail::concat({"kernel ", name}));
    });
    arity_ = detail::query<cl_uint>(clGetKernelInfo, handles_[first](), CL_KERNEL_NUM_ARGS);
}

FUSEL_DETAIL_API void kernel::with_handles(detail::action_ref action) const {
    const std::lock_guard lock(guard_->mutex);
    action();
}

FUSEL_DETAIL_API void kernel::set_part(std::size_t d, cl_uint k, const detail::storage& data) const {
    detail::statement s;
    s.join(&state_of(context_));
    s.join(data.ctx.get());
    cl_mem buffer = data.ctx ? data.handle(d) : nullptr;
    data.stamp_written(state_of(context_).faults.stamp()); // fusel cannot tell which arguments the kernel writes
    set_bytes(d, k, sizeof(cl_mem), static_cast<const void*>(&buffer));
}

FUSEL_DETAIL_API void kernel::check_call(std::size_t d, std::size_t arguments) const {
    if (d >= handles_.size())
        detail::fail<out_of_range>({"there is no device ", d, " in a context of ", handles_.size()});
    if (arguments != arity_)
        detail::fail<invalid_argument>({"kernel ", name_, " takes ", arity_, " arguments, not ", arguments});
}

FUSEL_DETAIL_API void kernel::set_bytes(std::size_t d, cl_uint k, std::size_t size, const void* value) const {
    const cl_int status = clSetKernelArg(handles_[d](), k, size, value);
    if (status == CL_INVALID_ARG_SIZE || status == CL_INVALID_ARG_VALUE || status == CL_INVALID_MEM_OBJECT)
        detail::fail<invalid_argument>(
            {"argument ", k, " of kernel ", name_, ", of ", size, " bytes, is not of the parameter's type"});
    detail::check(status, "clSetKernelArg");
}

FUSEL_DETAIL_API void kernel::enqueue(std::size_t d, const cl::NDRange& global, const cl::NDRange& local) const {
    const bool chosen = local.dimensions() > 0 && local.get()[0] > 0;
    if (global.dimensions() == 0 || (chosen && local.dimensions() != global.dimensions()))
        detail::fail<invalid_argument>(
            {"kernel ", name_, " got ", global.dimensions(), " global and ", local.dimensions(), " local sizes"});
    for (std::size_t axis = 0; axis < global.dimensions(); ++axis)
        if (global.get()[axis] == 0) return;
    detail::context_state& state = state_of(context_);
    const std::size_t width = *std::max_element(global.get(), global.get() + global.dimensions());
    state.launch(*state.parts[d], std::hash<std::string>{}(label_) + (chosen ? local.get()[0] : width), width, [&] {
        state.parts[d]->enqueue(handles_[d](), static_cast<cl_uint>(global.dimensions()), nullptr, global.get(),
                                chosen ? local.get() : nullptr, 0, [&] { return label_; });
    });
    state.counts.launches += 1;
}

} // namespace fusel
