#pragma once

// fusel calls the C interface and keeps only handles in the C++ classes, so it works with whatever CL_HPP_*
// settings the user has made. These are the defaults for a user who has made none.
#if !defined(CL_HPP_TARGET_OPENCL_VERSION) && defined(CL_TARGET_OPENCL_VERSION) && CL_TARGET_OPENCL_VERSION < 120
#define CL_HPP_TARGET_OPENCL_VERSION CL_TARGET_OPENCL_VERSION
#endif
#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#if !defined(CL_HPP_MINIMUM_OPENCL_VERSION) && CL_HPP_TARGET_OPENCL_VERSION < 200
#define CL_HPP_MINIMUM_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#endif
#include <CL/opencl.hpp>

// An earlier header, such as CLBlast's, may have asked for OpenCL 1.1 alone. fusel needs two calls of 1.2.
#ifndef CL_VERSION_1_2
// NOLINTBEGIN(*-identifier-naming, *-named-parameter)
extern "C" {
CL_API_ENTRY cl_int CL_API_CALL clEnqueueFillBuffer(cl_command_queue, cl_mem, const void*, size_t, size_t, size_t,
                                                    cl_uint, const cl_event*, cl_event*);
CL_API_ENTRY cl_int CL_API_CALL clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event*);
}
// NOLINTEND(*-identifier-naming, *-named-parameter)
#endif

#include <fusel/base/error.hpp>

#include <string>
#include <string_view>

namespace fusel::detail {

[[noreturn]] void fail_call(cl_int status, std::string_view call);

inline void check(cl_int status, const char* call) {
    if (status != CL_SUCCESS) fail_call(status, call);
}

/// A fixed-size property, by one of the `clGet...Info` functions.
template <class T, class Get, class Handle> T query(Get get, Handle handle, cl_uint name) {
    T value{};
    check(get(handle, name, sizeof(T), static_cast<void*>(&value), nullptr), "a query"); // NOLINT(*-sizeof-expression)
    return value;
}

template <class Get, class... Selectors> std::string query_text(Get get, Selectors... selectors) {
    std::size_t size = 0;
    check(get(selectors..., 0, nullptr, &size), "a query");
    std::string text(size, '\0');
    check(get(selectors..., size, text.data(), nullptr), "a query");
    text.resize(std::min(size, text.find('\0')));
    return text;
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/opencl.ipp>
#endif
