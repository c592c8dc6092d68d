#pragma once

#include <fusel/container/ownership.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/operators.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <bit>
#include <ostream>

namespace fusel {
namespace detail {

template <class T> T read_element(const storage& data, std::size_t i, source_line line = unknown_line) {
    check_index(i, data.size());
    const line_scope scope(line);
    std::array<std::byte, sizeof(T)> bytes{};
    download_element(data, i, bytes.data());
    if constexpr (std::same_as<T, bool>) make_bools(bytes.data(), 1);
    return std::bit_cast<T>(bytes);
}

/// One element of a vector, as the target of an epilogue.
template <class T> struct element_leaf {
    using value_type = T;
    static constexpr properties traits{};
    static constexpr bool writable = true;

    storage_handle source;
    std::size_t index;

    node_id lower(statement& s) const {
        check_index(index, source->current().size());
        return chosen_scalar<T>(s, s.single(source->current(), type_of<T>, static_cast<std::int64_t>(index)));
    }
};

/// The value that an element had when a formula was made. It stays on the device, so that nothing waits, but it has the
/// typing rules of a host number.
template <class T> struct kept_element_leaf {
    using value_type = T;
    static constexpr properties traits{.weak = true};

    storage_handle value;

    kept_element_leaf(const storage& data, std::size_t i) {
        check_index(i, data.size());
        variable copy(storage::on_lead(*data.ctx, sizeof(T), 1));
        copy_element(data, i, copy.data(), data_attributes::only_element, type_of<T>);
        value = copy.share();
    }

    node_id lower_as(statement& s, type to) const {
        // A traced function takes no device data. And only the host can tell whether a double fits a float's range.
        const bool is_narrowed = is_double_precision(type_of<T>) && real_part(to) == type::f32;
        if (s.trace_number != nullptr || is_narrowed)
            return s.scalar(to, number_of(read_element<T>(value->data, 0)), 0);
        return s.convert(s.borrowed_single(value->data, type_of<T>), to);
    }
};

/// Whether `x[i] += y` and its kin mean the same on the device as on the host, for an element `T` and a number `U`.
template <class T, class U>
concept updates_on_device = number_type<T> != type::own && !std::same_as<T, bool> &&
                            (std::same_as<plain<U>, T> || (std::integral<plain<U>> && !complex_element<T>));

} // namespace detail

/// What `x[i]` gives for a vector that is not const. Reading it as a number may wait. Writing it, and using it in a
/// formula over arrays, do not.
template <storable T> class element_reference : public proxy_base<T> {
public:
    /// Throws `out_of_range`.
    element_reference(detail::storage_handle source, std::size_t i, detail::source_line line = detail::unknown_line)
        : leaf_{std::move(source), i}, line_(line) {
        detail::check_index(i, data().size());
    }
    template <detail::would_narrow<T> Other> element_reference(Other /*number*/) { detail::refuse_proxy_from<Other>(); }
    element_reference(const element_reference&) = default;
    ~element_reference() = default;

    operator T() const { return detail::read_element<T>(data(), leaf_.index, line_); }

    // NOLINTBEGIN(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment): it is a proxy
    const element_reference& operator=(const T& value) const {
        detail::check_index(leaf_.index, data().size());
        const detail::line_scope scope(line_);
        detail::fill_element(data(), leaf_.index, &value, detail::number_type<T>);
        return *this;
    }

    const element_reference& operator=(const element_reference& other) const {
        const detail::storage &from = other.data(), &to = data();
        const bool may_be_same_memory =
            from.wrapped || to.wrapped || (&from == &to && other.leaf_.index == leaf_.index);
        if (from.ctx != to.ctx || may_be_same_memory) return *this = static_cast<T>(other);
        detail::check_index(other.leaf_.index, from.size());
        detail::check_index(leaf_.index, to.size());
        const detail::line_scope scope(line_);
        detail::copy_element(from, other.leaf_.index, to, static_cast<std::int64_t>(leaf_.index),
                             detail::number_type<T>);
        return *this;
    }

    /// Stores a lazy reduction or a formula of scalars, without waiting.
    template <expression E>
        requires detail::assignable_to<E, detail::terminal<detail::element_leaf<T>>>
    const element_reference& operator=(const E& e) const {
        const detail::line_scope scope(line_);
        detail::assign(detail::make_terminal(leaf_), detail::borrow_tree(e));
        return *this;
    }
    // NOLINTEND(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment)

#define FUSEL_DETAIL_UPDATE(assignment)                                                                                \
    template <class U>                                                                                                 \
        requires requires(T& x, const U& y) { x assignment y; }                                                        \
    const element_reference& operator assignment(const U & y) const {                                                  \
        const detail::line_scope scope(line_);                                                                         \
        if constexpr (detail::updates_on_device<T, U>) {                                                               \
            if (data().flags == 0) {                                                                                   \
                auto target = detail::make_terminal(leaf_);                                                            \
                target assignment y;                                                                                   \
                return *this;                                                                                          \
            }                                                                                                          \
        }                                                                                                              \
        T x = *this;                                                                                                   \
        x assignment y;                                                                                                \
        return *this = x;                                                                                              \
    }
    FUSEL_DETAIL_EACH_COMPOUND(FUSEL_DETAIL_UPDATE)
#undef FUSEL_DETAIL_UPDATE

    // NOLINTNEXTLINE(*-noexcept-swap, *-exception-escape): it transfers
    friend void swap(const element_reference& a, const element_reference& b) {
        const T first = a;
        a = b;
        b = first;
    }

    // The standard library's operators on complex numbers are templates, which convert no argument.
    template <complex_element U> friend bool operator==(const element_reference& a, const U& b) {
        return static_cast<T>(a) == b;
    }

    friend std::ostream& operator<<(std::ostream& out, const element_reference& x)
        requires element<T> || (detail::has_lanes<T> && !detail::opencl_vector<T>)
    {
        return out << x.operator T();
    }

    /// In an expression it counts as a host scalar, with the value that it has as it enters.
    friend auto leaf_of(const element_reference& x)
        requires computable<T>
    {
        if constexpr (detail::number_type<T> != detail::type::own)
            return detail::kept_element_leaf<T>(x.data(), x.leaf_.index);
        else
            return detail::leaf_of(x.operator T());
    }

    friend detail::element_leaf<T> target_leaf_of(const element_reference& x) { return x.leaf_; }

private:
    detail::element_leaf<T> leaf_;
    detail::source_line line_ = detail::unknown_line; // of the brackets

    [[nodiscard]] const detail::storage& data() const { return leaf_.source->current(); }
};

} // namespace fusel
