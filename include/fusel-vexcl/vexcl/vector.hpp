#pragma once

// Every header of the layer brings this one, and with it most of core/.

#include <fusel/base/push_macros.inc>

#include <vexcl/core/choice.hpp>
#include <vexcl/core/context.hpp>
#include <vexcl/core/copy.hpp>
#include <vexcl/core/exclusive.hpp>
#include <vexcl/core/function.hpp>
#include <vexcl/core/kernel.hpp>
#include <vexcl/core/lanes.hpp>
#include <vexcl/core/left_out.hpp>
#include <vexcl/core/part_buffers.hpp>
#include <vexcl/core/profiler.hpp>
#include <vexcl/core/reductor.hpp>
#include <vexcl/core/two_results.hpp>
#include <vexcl/core/util.hpp>

#include <boost/io/ios_state.hpp>

#include <fusel/base/pop_macros.inc>

// VexCL's programs rely on these.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace vex {
namespace detail {

/// Whether a statement keeps the size of its target, and so throws where that differs.
#if defined(VEXCL_CHECK_SIZES) && VEXCL_CHECK_SIZES > 0
constexpr bool checks_sizes = true;
#else
constexpr bool checks_sizes = false;
#endif

} // namespace detail

/// A `fusel::vector` with VexCL's constructors and members. Without queues, it takes those of `current_context()`.
template <class T> class vector : public fusel::vector<T> {
    using base = fusel::vector<T>;
    using queues = std::vector<command_queue>;
    static constexpr backend::mem_flags usual = backend::MEM_READ_WRITE;

public:
    using element = typename base::reference;
    using mapped_array = typename device_vector<T>::mapped_array;

    vector() = default;
    vector(const vector&) = default;
    vector(vector&&) noexcept = default;
    vector& operator=(vector&&) & noexcept = default;
    ~vector() = default;

    /// Zeros, without `host`. With `CL_MEM_USE_HOST_PTR`, it is over the host's memory, which must outlive it.
    vector(const queues& on, std::size_t n, const T* host = nullptr, backend::mem_flags flags = usual)
        : base(make(on, n, host, flags)) {}

    vector(const queues& on, const std::vector<T>& host, backend::mem_flags flags = usual)
        : vector(on, host.size(), host.data(), flags) {}
    explicit vector(std::size_t n, const T* host = nullptr, backend::mem_flags flags = usual)
        : vector(current_context(), n, host, flags) {}
    vector(const std::vector<T>& host, backend::mem_flags flags = usual) : vector(current_context(), host, flags) {}

    /// Over a buffer, without a copy; a size of 0 takes all of it.
    vector(const command_queue& queue, const device_vector<T>& buffer, std::size_t n = 0)
        : base(base::wrap(fusel_context({queue}), buffer.raw_buffer(), n > 0 ? n : buffer.size())) {}

    vector(base&& other) : base(std::move(other)) {}

    template <fusel::vector_expression E>
        requires std::constructible_from<base, const E&>
    vector(const E& e) : base(e) {}

    vector& operator=(const vector& other) {          // NOLINT(*-self-assignment)
        return take(static_cast<const base&>(other)); // NOLINT(*-assign-operator)
    }

    /// A temporary may share its memory, so `y.reinterpret<U>() = x.reinterpret<U>()` copies. A move would be lost.
    vector& operator=(vector&& other) && {   // NOLINT(*-noexcept-move*, *-param-not-moved)
        return *this = std::as_const(other); // NOLINT(*-assign-operator)
    }

    template <fusel::operand E>
        requires std::is_assignable_v<base&, const E&> && (!detail::own_struct<E>)
    vector& operator=(const E& e) {
        return take(e); // NOLINT(*-assign-operator)
    }

    /// For elements that are no numbers: a value for all, or 0.
    template <std::same_as<T> Same>
        requires(!fusel::computable<Same> || detail::own_struct<Same>)
    vector& operator=(const Same& value) {
        this->fill(value);
        return *this;
    }

    template <std::integral Zero>
        requires(!fusel::detail::converts_to<Zero, T>)
    vector& operator=(Zero zero) {
        if (zero != 0) fusel::detail::fail<fusel::invalid_argument>({"these elements take no number but 0"});
        this->fill(std::bit_cast<T>(std::array<std::byte, sizeof(T)>{}));
        return *this;
    }

    /// A temporary may share its memory, as the result of `reinterpret` does, so its elements can be written.
    using base::operator[];
    element operator[](std::size_t i) && { return (*this)[i]; }

    /// These throw `std::out_of_range`.
    element at(std::size_t i) { return (*this)[checked(i)]; }
    T at(std::size_t i) const { return (*this)[checked(i)]; } // NOLINT(*-use-nodiscard): it may only check

    /// Each form is that of a constructor, and drops the old elements.
    void resize(const vector& other, backend::mem_flags flags = usual) {
        vector fresh = other.nparts() > 0 ? vector(other.queue_list(), other.size(), nullptr, flags) : vector();
        assign_bytes(variable_of(fresh), leaf_of(other).source->current(), sizeof(T));
        *this = std::move(fresh);
    }
    void resize(const queues& on, std::size_t n, const T* host = nullptr, backend::mem_flags flags = usual) {
        *this = vector(on, n, host, flags);
    }
    void resize(const queues& on, const std::vector<T>& host, backend::mem_flags flags = usual) {
        *this = vector(on, host, flags);
    }
    void resize(std::size_t n, const T* host = nullptr, backend::mem_flags flags = usual) {
        *this = vector(n, host, flags);
    }

    /// Sets every element to zero.
    void clear() { this->fill(T{}); }

    friend void swap(vector& a, vector& b) noexcept { a.swap(b); }

    /// A vector over the same memory. Throws `fusel::invalid_argument` unless each part holds a whole number of `U`.
    template <fusel::storable U> [[nodiscard]] vector<U> reinterpret() const {
        if (this->nparts() == 0) return {};
        std::vector<cl::Buffer> buffers(this->nparts());
        for (std::size_t d = 0; d < buffers.size(); ++d) buffers[d] = this->buffer(d);
        return fusel::vector<U>::wrap(this->context(), buffers, base::template reinterpret<U>().size());
    }

    /// The buffer of a part. Ask for it again after a resize or a swap. Throws `fusel::out_of_range`.
    [[nodiscard]] device_vector<T>& operator()(std::size_t d = 0) { return parts_.of(*this, d); }
    // NOLINTNEXTLINE(*-const-return-type): refuses assignment
    [[nodiscard]] const device_vector<T> operator()(std::size_t d = 0) const { return this->buffer(d); }

    /// A part in host memory, until the result dies or is reset. That of a const vector is only for reading. Waits.
    [[nodiscard]] mapped_array map(std::size_t d = 0) { return owning(base::map(d)); }
    [[nodiscard]] mapped_array map(std::size_t d = 0) const { return owning(base::map(d)); }

    [[nodiscard]] const queues& queue_list() const {
        static const queues none;
        return this->nparts() > 0 ? queues_of(state_of(this->context())) : none;
    }

    [[nodiscard]] const std::vector<std::size_t>& partition() const { return leaf_of(*this).source->current().offsets; }

    /// Both wait, and throw `fusel::out_of_range`.
    void read_data(std::size_t offset, std::size_t n, T* host, bool /*blocking*/ = true,
                   const queues& /*on*/ = {}) const {
        const auto first = this->begin() + static_cast<std::ptrdiff_t>(offset);
        fusel::copy(first, first + static_cast<std::ptrdiff_t>(n), host);
    }
    void write_data(std::size_t offset, std::size_t n, const T* host, bool /*blocking*/ = true,
                    const queues& /*on*/ = {}) {
        fusel::copy(host, host + n, this->begin() + static_cast<std::ptrdiff_t>(offset));
    }

private:
    detail::part_buffers<T> parts_;

    static base make(const queues& on, std::size_t n, const T* host, backend::mem_flags flags) {
        if (host != nullptr && n > 0 && (flags & CL_MEM_USE_HOST_PTR) != 0)
            return detail::over_host_memory(on, n, host, flags);
        flags &= ~backend::mem_flags{CL_MEM_COPY_HOST_PTR};
        base made(fusel_context(on), n, fusel::uninitialized, fusel::memory_flags(flags == usual ? 0 : flags));
        if (host != nullptr)
            vex::copy(host, made);
        else
            made.fill(T{});
        return made;
    }

    template <class Range> static mapped_array owning(const Range& mapped) {
        return {const_cast<T*>(mapped.data()), backend::buffer_unmapper{std::make_shared<Range>(mapped)}};
    }

    [[nodiscard]] std::size_t checked(std::size_t i) const {
        if (i < this->size()) return i;
        throw std::out_of_range(
            fusel::detail::concat({"index ", i, " is outside a vex::vector of size ", this->size()}));
    }

    template <class E> vector& take(const E& e) {
        if constexpr (detail::checks_sizes && fusel::computable<T>) {
            fusel::detail::shape size = extent_of(fusel::detail::borrow_tree(e)).size;
            if (!this->empty()) agree(size, fusel::detail::shape::line(this->size()));
        }
        if constexpr (requires { leaf_in(e).store_in(*this); })
            if (leaf_in(e).store_in(*this)) return *this;
        base::operator=(e);
        return *this;
    }
};

namespace detail {

template <class T> void print_value(std::ostream& out, const T& value) {
    if constexpr (std::integral<T>)
        out << ' ' << std::setw(6) << +value;
    else if constexpr (std::floating_point<T>)
        out << std::scientific << std::setw(14) << value;
    else
        out << ' ' << value;
}

/// Calls `print_element(i)` for `n` elements, in rows that each begin with their first index.
template <class Print>
std::ostream& print_rows(std::ostream& out, std::size_t n, std::size_t row_length, const Print& print_element) {
    const boost::io::ios_all_saver state(out);
    out << '{' << std::setprecision(6);
    for (std::size_t i = 0; i < n; ++i) {
        if (i % row_length == 0) out << '\n' << std::setw(6) << i << ':';
        print_element(i);
    }
    return out << "\n}\n";
}

} // namespace detail

/// Prints rows of ten integers or five other values, each row after its first index. Waits.
template <class T> std::ostream& operator<<(std::ostream& out, const vector<T>& x) {
    const std::vector<T> values = fusel::to_host(x);
    return detail::print_rows(out, values.size(), std::integral<T> ? 10 : 5,
                              [&](std::size_t i) { detail::print_value(out, values[i]); });
}

} // namespace vex
