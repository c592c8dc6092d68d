#pragma once

// VexCL's names for OpenCL's objects. As in VexCL, the classes of `cl::` throw.

#ifndef CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_ENABLE_EXCEPTIONS
#endif

#if defined(VEXCL_BACKEND_CUDA) || defined(VEXCL_BACKEND_JIT) || defined(VEXCL_BACKEND_COMPUTE)
#error "fusel's VexCL layer leaves out the CUDA, JIT and Boost.Compute back ends"
#endif
#ifndef VEXCL_BACKEND_OPENCL
#define VEXCL_BACKEND_OPENCL
#endif

#include <fusel/expr/element.hpp>
#include <fusel/runtime/context.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <ostream>
#include <utility>
#include <vector>

// NOLINTBEGIN(*-identifier-naming): the names are VexCL's
namespace vex {
namespace detail {

template <class T> class part_buffers;

/// Unmaps a buffer when it dies.
class buffer_mapping {
public:
    buffer_mapping(cl::CommandQueue queue, cl::Buffer buffer, void* start)
        : queue_(std::move(queue)), buffer_(std::move(buffer)), start_(start) {}
    buffer_mapping(const buffer_mapping&) = delete;
    buffer_mapping& operator=(const buffer_mapping&) = delete;

    ~buffer_mapping() {
        clEnqueueUnmapMemObject(queue_(), buffer_(), start_, 0, nullptr, nullptr);
        clFinish(queue_()); // the buffer may be used on another queue next
    }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    void* start_;
};

} // namespace detail

namespace backend {

using command_queue = cl::CommandQueue;
using context = cl::Context;
using device = cl::Device;
using error = fusel::error;
using event = cl::Event;
using program = cl::Program;
using wait_list = std::vector<event>;
using mem_flags = cl_mem_flags;
using command_queue_properties = cl_command_queue_properties;
using device_id = cl_device_id;
using context_id = cl_context;

inline constexpr mem_flags MEM_READ_ONLY = CL_MEM_READ_ONLY, MEM_WRITE_ONLY = CL_MEM_WRITE_ONLY,
                           MEM_READ_WRITE = CL_MEM_READ_WRITE;

inline context get_context(const command_queue& queue) { return queue.getInfo<CL_QUEUE_CONTEXT>(); }
inline device get_device(const command_queue& queue) { return queue.getInfo<CL_QUEUE_DEVICE>(); }
inline device_id get_device_id(const command_queue& queue) { return get_device(queue)(); }
inline context_id get_context_id(const command_queue& queue) { return get_context(queue)(); }
inline void select_context(const command_queue& /*queue*/) {} // OpenCL has no current context
inline bool is_cpu(const command_queue& queue) {
    return fusel::detail::is_of_type(get_device(queue), CL_DEVICE_TYPE_CPU);
}

/// Another queue on the same device and in the same OpenCL context.
inline command_queue duplicate_queue(const command_queue& queue) {
    return fusel::detail::make_queue(get_context(queue)(), get_device(queue), queue.getInfo<CL_QUEUE_PROPERTIES>());
}

/// The event of all that is queued, and of the `events`. Later commands wait for it, since the queue is in order.
inline event enqueue_marker(const command_queue& queue, const wait_list& events = {}) {
    std::vector<cl_event> handles(events.size());
    for (std::size_t k = 0; k < events.size(); ++k) handles[k] = events[k]();
    event done;
    fusel::detail::check(clEnqueueMarkerWithWaitList(queue(), static_cast<cl_uint>(handles.size()),
                                                     handles.empty() ? nullptr : handles.data(), &done()),
                         "clEnqueueMarkerWithWaitList");
    clFlush(queue());
    return done;
}

inline event enqueue_barrier(const command_queue& queue, const wait_list& events = {}) {
    return enqueue_marker(queue, events);
}

inline void wait_list_append(wait_list& events, const event& another) { events.push_back(another); }
inline void wait_for_events(const wait_list& events) {
    for (const event& e : events) fusel::detail::check(clWaitForEvents(1, &e()), "clWaitForEvents");
}

/// Ends a mapping of a buffer, by letting go of what keeps it.
struct buffer_unmapper {
    std::shared_ptr<void> mapping;

    void operator()(const void* /*start*/) { mapping.reset(); }
};

/// A buffer of elements. Copies share it.
template <class T> class device_vector {
public:
    using value_type = T;
    using raw_type = cl_mem;
    using mapped_array = std::unique_ptr<T[], buffer_unmapper>; // NOLINT(*-avoid-c-arrays)

    device_vector() = default;
    device_vector(cl::Buffer buffer) : buffer_(std::move(buffer)) {}
    device_vector(const device_vector& other) : buffer_(other.buffer_) {}
    ~device_vector() = default;

    /// With `CL_MEM_USE_HOST_PTR`, the buffer is over the host's memory, which must outlive it.
    device_vector(const command_queue& queue, std::size_t n, const T* host = nullptr,
                  mem_flags flags = MEM_READ_WRITE) {
        if (n == 0) return;
        if (host != nullptr && (flags & CL_MEM_USE_HOST_PTR) == 0) flags |= CL_MEM_COPY_HOST_PTR;
        cl_int status = CL_SUCCESS;
        buffer_ = cl::Buffer(clCreateBuffer(get_context(queue)(), flags, n * sizeof(T), const_cast<T*>(host), &status));
        fusel::detail::check(status, "clCreateBuffer");
    }

    /// If this is `x(d)`, the vector `x` takes the buffer too.
    device_vector& operator=(const device_vector& other) {
        if (this == &other) return *this;
        if (tell_owner_) tell_owner_(other.buffer_);
        buffer_ = other.buffer_;
        return *this;
    }

    /// The elements in host memory, until the result dies. Waits.
    [[nodiscard]] mapped_array map(const command_queue& queue) const {
        if (buffer_() == nullptr) return {};
        cl_int status = CL_SUCCESS;
        void* const start = clEnqueueMapBuffer(queue(), buffer_(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                               size() * sizeof(T), 0, nullptr, nullptr, &status);
        fusel::detail::check(status, "clEnqueueMapBuffer");
        return {static_cast<T*>(start),
                buffer_unmapper{std::make_shared<detail::buffer_mapping>(queue, buffer_, start)}};
    }

    [[nodiscard]] std::size_t size() const {
        return buffer_() == nullptr ? 0 : buffer_.getInfo<CL_MEM_SIZE>() / sizeof(T);
    }
    [[nodiscard]] cl_mem raw() const { return buffer_(); }
    [[nodiscard]] const cl::Buffer& raw_buffer() const { return buffer_; }

    template <class U> [[nodiscard]] device_vector<U> reinterpret() const { return buffer_; }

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
    friend class detail::part_buffers<T>;

    cl::Buffer buffer_;
    std::function<void(const cl::Buffer&)> tell_owner_;
};

} // namespace backend

using backend::command_queue;
using backend::device_vector;
using backend::enqueue_barrier, backend::enqueue_marker, backend::event,
    backend::wait_list; // NOLINT(*-unused-using-decls)
using backend::error;
using backend::is_cpu;

} // namespace vex
// NOLINTEND(*-identifier-naming)

namespace fusel {

/// VexCL's programs print the exception itself.
inline std::ostream& operator<<(std::ostream& out, const error& e) { return out << e.what(); }

} // namespace fusel

namespace cl {

/// They print devices and queues too, and lists of those with a numbered line for each.
inline std::ostream& operator<<(std::ostream& out, const Device& d) {
    return out << fusel::detail::device_text(d, CL_DEVICE_NAME) << " ("
               << fusel::detail::platform_text(d, CL_PLATFORM_NAME) << ')';
}

inline std::ostream& operator<<(std::ostream& out, const CommandQueue& queue) {
    return out << vex::backend::get_device(queue);
}

template <class T>
    requires std::same_as<T, Device> || std::same_as<T, CommandQueue>
std::ostream& operator<<(std::ostream& out, const std::vector<T>& list) {
    for (std::size_t d = 0; d < list.size(); ++d) out << d + 1 << ". " << list[d] << '\n';
    return out;
}

template <std::derived_from<std::exception> Error> std::ostream& operator<<(std::ostream& out, const Error& e) {
    return out << e.what() << " (" << e.err() << ')';
}

} // namespace cl
