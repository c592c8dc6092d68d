#pragma once

// VexCL's names for OpenCL's objects. As in VexCL, the classes of `cl::` throw.

#ifndef CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_ENABLE_EXCEPTIONS
#endif

#include <fusel/expr/element.hpp>
#include <fusel/runtime/context.hpp>

#include <cstddef>
#include <ostream>
#include <utility>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {
namespace backend {

using command_queue = cl::CommandQueue;
using context = cl::Context;
using device = cl::Device;
using error = fusel::error;
using mem_flags = cl_mem_flags;

inline constexpr mem_flags MEM_READ_ONLY = CL_MEM_READ_ONLY, MEM_WRITE_ONLY = CL_MEM_WRITE_ONLY,
                           MEM_READ_WRITE = CL_MEM_READ_WRITE;

inline context get_context(const command_queue& queue) { return queue.getInfo<CL_QUEUE_CONTEXT>(); }
inline device get_device(const command_queue& queue) { return queue.getInfo<CL_QUEUE_DEVICE>(); }
inline bool is_cpu(const command_queue& queue) {
    return fusel::detail::is_of_type(get_device(queue), CL_DEVICE_TYPE_CPU);
}

/// Another queue on the same device and in the same OpenCL context.
inline command_queue duplicate_queue(const command_queue& queue) {
    return fusel::detail::make_queue(get_context(queue)(), get_device(queue));
}

/// A buffer of elements. Copies share it.
template <fusel::storable T> class device_vector {
public:
    using value_type = T;

    device_vector() = default;
    device_vector(cl::Buffer buffer) : buffer_(std::move(buffer)) {}

    device_vector(const command_queue& queue, std::size_t n, const T* host = nullptr,
                  mem_flags flags = MEM_READ_WRITE) {
        if (n == 0) return;
        cl_int status = CL_SUCCESS;
        buffer_ = cl::Buffer(clCreateBuffer(get_context(queue)(), flags, n * sizeof(T), nullptr, &status));
        fusel::detail::check(status, "clCreateBuffer");
        if (host != nullptr) write(queue, 0, n, host, true);
    }

    [[nodiscard]] std::size_t size() const {
        return buffer_() == nullptr ? 0 : buffer_.getInfo<CL_MEM_SIZE>() / sizeof(T);
    }
    [[nodiscard]] cl_mem raw() const { return buffer_(); }
    [[nodiscard]] const cl::Buffer& raw_buffer() const { return buffer_; }

    void write(const command_queue& queue, std::size_t offset, std::size_t n, const T* host,
               bool blocking = false) const {
        if (n > 0)
            fusel::detail::check(queue.enqueueWriteBuffer(buffer_, blocking, offset * sizeof(T), n * sizeof(T), host),
                                 "a transfer");
    }

    void read(const command_queue& queue, std::size_t offset, std::size_t n, T* host, bool blocking = false) const {
        if (n > 0)
            fusel::detail::check(queue.enqueueReadBuffer(buffer_, blocking, offset * sizeof(T), n * sizeof(T), host),
                                 "a transfer");
    }

private:
    cl::Buffer buffer_;
};

} // namespace backend

using backend::command_queue;
using backend::device_vector;
using backend::error;
using backend::is_cpu;

} // namespace vex
// NOLINTEND(*-identifier-naming)

namespace fusel {

/// VexCL's programs print the exception itself.
inline std::ostream& operator<<(std::ostream& out, const error& e) { return out << e.what(); }

} // namespace fusel
