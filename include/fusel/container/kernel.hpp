#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/matrix.hpp>
#include <fusel/container/vector.hpp>
#include <fusel/runtime/context.hpp>

#include <array>
#include <memory>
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
    kernel(const context& ctx, const std::string& source, const std::string& name);

    /// Queues it on device `d`; a vector arrives as the pointer to its part there, and a matrix as that pointer and
    /// three `ulong`s: the rows, the columns and the pitch of the part. A `local` size of 0 or
    /// `cl::NullRange` leaves the choice to the driver, and a `global` size of 0 runs nothing.
    template <detail::kernel_operand... A>
    void operator()(std::size_t d, const cl::NDRange& global, const cl::NDRange& local, const A&... arguments) const {
        check_call(d, (0U + ... + (detail::is_matrix<A> ? 4U : 1U)));
        if (!context_.is_local(d)) return;
        with_handles([&] {
            [[maybe_unused]] cl_uint k = 0;
            (set(d, k, arguments), ...);
            enqueue(d, global, local);
        });
    }

private:
    context context_;
    std::string name_, label_;
    std::vector<cl::Kernel> handles_;
    std::size_t arity_ = 0;
    struct guard;
    std::shared_ptr<guard> guard_; // copies share the handles

    void with_handles(detail::action_ref action) const;

    void set_part(std::size_t d, cl_uint k, const detail::storage& data) const;

    void check_call(std::size_t d, std::size_t arguments) const;

    void set_bytes(std::size_t d, cl_uint k, std::size_t size, const void* value) const;

    template <class A> void set(std::size_t d, cl_uint& k, const A& argument) const {
        if constexpr (detail::is_vector<A> || detail::is_matrix<A>) {
            const auto leaf = leaf_of(argument);
            const detail::storage& data = leaf.source->current();
            set_part(d, k++, data);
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

    void enqueue(std::size_t d, const cl::NDRange& global, const cl::NDRange& local) const;
};

} // namespace fusel

#ifndef FUSEL_COMPILED
#include <fusel/container/kernel.ipp>
#endif

#include <fusel/base/pop_macros.inc>
