#pragma once

#include <vexcl/core/partitioning.hpp>
#include <vexcl/core/prelude.hpp>

#include <array>
#include <functional>
#include <string>
#include <type_traits>

namespace vex::backend {

/// Through fusel's caches, with the options that are pushed. Throws `fusel::build_error`.
inline program build_sources(const command_queue& queue, const std::string& source, const std::string& options = "") {
    return build_program(state_of(fusel_context({queue})), 0, source, options + " " + get_compile_options(queue));
}

struct ndrange {
    std::size_t x, y, z;

    ndrange(std::size_t across = 1, std::size_t down = 1, std::size_t deep = 1) : x(across), y(down), z(deep) {}
};

/// A kernel with its arguments and its grid, which by default suits a grid-stride loop. Copies share the arguments.
class kernel {
    using local_bytes = std::function<std::size_t(std::size_t)>; // of a group of this size

public:
    kernel() = default;

    kernel(const command_queue& queue, const program& built, const std::string& name, const local_bytes& needed) {
        cl_int status = CL_SUCCESS;
        handle_ = cl::Kernel(clCreateKernel(built(), name.c_str(), &status));
        fusel::detail::check(status, "clCreateKernel");
        config(queue, needed);
    }

    kernel(const command_queue& queue, const program& built, const std::string& name, std::size_t bytes_a_thread = 0)
        : kernel(queue, built, name, [=](std::size_t threads) { return threads * bytes_a_thread; }) {}

    kernel(const command_queue& queue, const std::string& source, const std::string& name, const local_bytes& needed,
           const std::string& options = "")
        : kernel(queue, build_sources(queue, source, options), name, needed) {}

    kernel(const command_queue& queue, const std::string& source, const std::string& name,
           std::size_t bytes_a_thread = 0, const std::string& options = "")
        : kernel(queue, build_sources(queue, source, options), name, bytes_a_thread) {}

    template <class T> void push_arg(const device_vector<T>& buffer) { push_arg(buffer.raw_buffer()); }
    void push_arg(const cl::LocalSpaceArg& space) { push_bytes(space.size_, nullptr); }

    template <class T> void push_arg(const T& value) {
        if constexpr (std::derived_from<T, cl::Memory> || std::same_as<T, cl::Sampler>) {
            push_bytes(sizeof(void*), static_cast<const void*>(&value()));
        } else {
            static_assert(std::is_trivially_copyable_v<T>, "a kernel takes plain values, and a vector as x(d)");
            push_bytes(sizeof value, static_cast<const void*>(&value)); // NOLINT(*-sizeof-expression)
        }
    }

    /// Adds an argument of local memory, whose bytes are a function of the group's size.
    void set_smem(const local_bytes& needed) { push_bytes(needed(workgroup_size()), nullptr); }
    void set_smem(std::size_t bytes_a_thread) { push_bytes(bytes_a_thread * workgroup_size(), nullptr); }

    /// The next argument is the first again.
    void reset() { next_ = 0; }

    /// Adds the arguments, and queues the kernel.
    template <class... A> void operator()(const command_queue& queue, const A&... arguments) {
        (push_arg(arguments), ...);
        reset();
        const std::array local{threads_.x, threads_.y, threads_.z},
            global{blocks_.x * threads_.x, blocks_.y * threads_.y, blocks_.z * threads_.z};
        cl_uint axes = 3;
        while (axes > 1 && global[axes - 1] <= 1) --axes;
        if (global[0] * global[1] * global[2] == 0) return;
        fusel::detail::check(
            clEnqueueNDRangeKernel(queue(), handle_(), axes, nullptr, global.data(), local.data(), 0, nullptr, nullptr),
            "clEnqueueNDRangeKernel");
        clFlush(queue());
    }

    /// Unless `group_bytes` is 0, it also adds an argument of so much local memory.
    kernel& config(ndrange blocks, ndrange threads, std::size_t group_bytes = 0) {
        blocks_ = blocks;
        threads_ = threads;
        if (group_bytes > 0) push_bytes(group_bytes, nullptr);
        return *this;
    }

    /// The largest group, up to 256, whose local memory fits; on a CPU, one work-item.
    kernel& config(const command_queue& queue, const local_bytes& needed) {
        std::size_t threads =
            is_cpu(queue) ? 1 : std::bit_floor(std::min<std::size_t>(256, max_threads_per_block(queue)));
        while (threads > 1 && needed(threads) > max_shared_memory_per_block(queue)) threads /= 2;
        return config(num_workgroups(queue), threads);
    }

    [[nodiscard]] std::size_t workgroup_size() const { return threads_.x * threads_.y * threads_.z; }

    static std::size_t num_workgroups(const command_queue& queue) {
        return std::size_t{8} * get_device(queue).getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    }

    [[nodiscard]] std::size_t max_threads_per_block(const command_queue& queue) const {
        return handle_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(get_device(queue));
    }
    [[nodiscard]] std::size_t max_shared_memory_per_block(const command_queue& queue) const {
        return get_device(queue).getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() -
               handle_.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(get_device(queue));
    }
    [[nodiscard]] std::size_t preferred_work_group_size_multiple(const command_queue& queue) const {
        return handle_.getWorkGroupInfo<CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>(get_device(queue));
    }

    [[nodiscard]] const cl::Kernel& get() const { return handle_; }

private:
    cl::Kernel handle_;
    cl_uint next_ = 0;
    ndrange blocks_, threads_;

    void push_bytes(std::size_t size, const void* value) {
        const cl_int status = clSetKernelArg(handle_(), next_, size, value);
        next_ = status == CL_SUCCESS ? next_ + 1 : 0;
        fusel::detail::check(status, "clSetKernelArg");
    }
};

} // namespace vex::backend
