#pragma once

#include <fusel/container/matrix.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/runtime/context.hpp>

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

namespace fusel {
namespace detail {

template <class T> inline constexpr bool is_vector = false;
template <class T> inline constexpr bool is_vector<vector<T>> = true;

template <class T> inline constexpr bool is_matrix = false;
template <class T, class Layout> inline constexpr bool is_matrix<matrix<T, Layout>> = true;

/// What a hand-written kernel takes: a vector, a matrix, a `cl::Buffer`, `cl::Local(bytes)`, or a value to copy.
template <class T>
concept kernel_operand =
    is_vector<T> || is_matrix<T> || std::derived_from<T, cl::Memory> || (storable<T> && !std::is_pointer_v<T>);

} // namespace detail

/// A kernel written by hand in OpenCL C, with the caches and the errors of generated ones.
class kernel {
public:
    /// Builds it for every device. Throws `build_error`, or `invalid_argument` if the source has no such kernel.
    FUSEL_DETAIL_COLD kernel(const context& ctx, const std::string& source, const std::string& name)
        : context_(ctx), name_(name), label_(detail::label_of(name, source)) {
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

    /// Queues it on device `d`; a vector arrives as the pointer to its part there, and a matrix as that pointer and
    /// three `ulong`s: the rows, the columns and the pitch of the part. A `local` size of 0 or
    /// `cl::NullRange` leaves the choice to the driver, and a `global` size of 0 runs nothing.
    template <detail::kernel_operand... A>
    void operator()(std::size_t d, const cl::NDRange& global, const cl::NDRange& local, const A&... arguments) const {
        check_call(d, (0U + ... + (detail::is_matrix<A> ? 4U : 1U)));
        if (!context_.is_local(d)) return;
        const std::lock_guard lock(*mutex_);
        [[maybe_unused]] cl_uint k = 0;
        (set(d, k, arguments), ...);
        enqueue(d, global, local);
    }

private:
    context context_;
    std::string name_, label_;
    std::vector<cl::Kernel> handles_;
    std::size_t arity_ = 0;
    std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>(); // copies share the handles

    void check_call(std::size_t d, std::size_t arguments) const {
        if (d >= handles_.size())
            detail::fail<out_of_range>({"there is no device ", d, " in a context of ", handles_.size()});
        if (arguments != arity_)
            detail::fail<invalid_argument>({"kernel ", name_, " takes ", arity_, " arguments, not ", arguments});
    }

    void set_bytes(std::size_t d, cl_uint k, std::size_t size, const void* value) const {
        const cl_int status = clSetKernelArg(handles_[d](), k, size, value);
        if (status == CL_INVALID_ARG_SIZE || status == CL_INVALID_ARG_VALUE || status == CL_INVALID_MEM_OBJECT)
            detail::fail<invalid_argument>(
                {"argument ", k, " of kernel ", name_, ", of ", size, " bytes, is not of the parameter's type"});
        detail::check(status, "clSetKernelArg");
    }

    template <class A> void set(std::size_t d, cl_uint& k, const A& argument) const {
        if constexpr (detail::is_vector<A> || detail::is_matrix<A>) {
            const auto leaf = leaf_of(argument);
            const detail::storage& data = leaf.source->current();
            detail::extent{.size = {}, .ctx = &state_of(context_)}.join(data.ctx.get());
            cl_mem buffer = data.ctx && data.blocks[d] ? data.blocks[d]->handle() : nullptr;
            set_bytes(d, k++, sizeof(cl_mem), static_cast<const void*>(&buffer));
            if constexpr (detail::is_matrix<A>) {
                const detail::shape part =
                    detail::matrix_shape({data.ctx ? argument.part_size(d) : 0, data.grid.length}, leaf.by_columns);
                for (const cl_ulong number : {part.extents[0], part.extents[1], argument.pitch()})
                    set_bytes(d, k++, sizeof number, &number);
            }
        } else if constexpr (std::derived_from<A, cl::Memory>) {
            set_bytes(d, k++, sizeof(cl_mem), static_cast<const void*>(&argument()));
        } else if constexpr (std::same_as<A, cl::LocalSpaceArg>) {
            set_bytes(d, k++, argument.size_, nullptr);
        } else {
            set_bytes(d, k++, sizeof argument, &argument);
        }
    }

    void enqueue(std::size_t d, const cl::NDRange& global, const cl::NDRange& local) const {
        const bool chosen = local.dimensions() > 0 && local.get()[0] > 0;
        if (global.dimensions() == 0 || (chosen && local.dimensions() != global.dimensions()))
            detail::fail<invalid_argument>(
                {"kernel ", name_, " got ", global.dimensions(), " global and ", local.dimensions(), " local sizes"});
        for (std::size_t axis = 0; axis < global.dimensions(); ++axis)
            if (global.get()[axis] == 0) return;
        detail::context_state& state = state_of(context_);
        state.parts[d]->enqueue(handles_[d](), static_cast<cl_uint>(global.dimensions()), global.get(),
                                chosen ? local.get() : nullptr,
                                [&] { return std::pair<std::string, std::size_t>(label_, 0); });
        state.counts.launches += 1;
    }
};

} // namespace fusel
