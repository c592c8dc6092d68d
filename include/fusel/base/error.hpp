#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/source_line.hpp>
#include <fusel/base/text.hpp>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace fusel {

/// The base of every exception that fusel throws. Its message ends with the line of the statement, if that is known.
class FUSEL_DETAIL_VISIBLE error : public std::runtime_error {
public:
    explicit error(const std::string& cause)
        : std::runtime_error(detail::concat({"fusel: ", detail::with_current_line(cause)})) {}

    /// The OpenCL status that is nearest to the cause, as `cl::Error` has one.
    [[nodiscard]] virtual int err() const noexcept { return -30; } // CL_INVALID_VALUE
};

/// Operands, or the two sides of a copy, differ in shape.
class FUSEL_DETAIL_VISIBLE size_mismatch : public error {
public:
    using error::error;
};

/// One statement names data of two contexts.
class FUSEL_DETAIL_VISIBLE context_mismatch : public error {
public:
    using error::error;
};

/// An index or a bound lies outside its container.
class FUSEL_DETAIL_VISIBLE out_of_range : public error {
public:
    using error::error;
};

/// An argument has a value that the call cannot use.
class FUSEL_DETAIL_VISIBLE invalid_argument : public error {
public:
    using error::error;
};

/// A matrix has a zero pivot, or `cholesky` finds that it is not positive definite.
class FUSEL_DETAIL_VISIBLE singular_matrix : public error {
public:
    using error::error;
};

/// Under `FUSEL_CHECK`, a statement would store a NaN, although it has read none.
class FUSEL_DETAIL_VISIBLE not_a_number : public error {
public:
    using error::error;
};

/// No OpenCL device matches.
class FUSEL_DETAIL_VISIBLE no_device : public error {
public:
    using error::error;
    [[nodiscard]] int err() const noexcept override { return -1; } // CL_DEVICE_NOT_FOUND
};

/// The device lacks something that the statement needs.
class FUSEL_DETAIL_VISIBLE unsupported : public error {
public:
    using error::error;
};

/// The device cannot hold the data.
class FUSEL_DETAIL_VISIBLE out_of_memory : public error {
public:
    using error::error;
    [[nodiscard]] int err() const noexcept override { return -4; } // CL_MEM_OBJECT_ALLOCATION_FAILURE
};

/// The driver refused a kernel's source.
class FUSEL_DETAIL_VISIBLE build_error : public error {
public:
    build_error(const std::string& cause, std::string log, std::string source);

    /// What the device's compiler said.
    [[nodiscard]] const std::string& log() const noexcept { return *log_; }
    /// The OpenCL C that it was given.
    [[nodiscard]] const std::string& source() const noexcept { return *source_; }
    [[nodiscard]] int err() const noexcept override { return -11; } // CL_BUILD_PROGRAM_FAILURE

private:
    std::shared_ptr<std::string> log_, source_; // shared, so that copying the exception cannot throw
};

/// An OpenCL call failed.
class FUSEL_DETAIL_VISIBLE device_error : public error {
public:
    device_error(const std::string& cause, int code) : error(cause), code_(code) {}

    /// The OpenCL status, such as `CL_OUT_OF_RESOURCES`.
    [[nodiscard]] int code() const noexcept { return code_; }
    [[nodiscard]] int err() const noexcept override { return code_; }

private:
    int code_;
};

namespace detail {

template <std::derived_from<error> Error>
[[noreturn]] FUSEL_DETAIL_COLD void fail(std::initializer_list<text_fragment> cause) {
    throw Error(concat(cause));
}

} // namespace detail
} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/base/error.ipp>
#endif

#include <fusel/base/pop_macros.inc>
