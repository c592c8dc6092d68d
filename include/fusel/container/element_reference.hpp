#pragma once

#include <fusel/expr/assign.hpp>
#include <fusel/expr/shared_storage.hpp>
#include <fusel/runtime/transfer.hpp>

#include <array>
#include <bit>
#include <ostream>

namespace fusel {
namespace detail {

template <class T> T read_element(const storage& data, std::size_t i) {
    check_index(i, data.size());
    std::array<std::byte, sizeof(T)> bytes{};
    download(data, i * sizeof(T), bytes.data(), sizeof(T));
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

} // namespace detail

/// What `x[i]` gives for a vector that is not const. Reading it, and writing a host value, wait.
template <storable T> class element_reference : public proxy_base<T> {
public:
    /// Throws `out_of_range`.
    element_reference(detail::storage_handle source, std::size_t i) : leaf_{std::move(source), i} {
        detail::check_index(i, data().size());
    }
    template <detail::would_narrow<T> Other> element_reference(Other /*number*/) { detail::refuse_proxy_from<Other>(); }
    element_reference(const element_reference&) = default;
    ~element_reference() = default;

    operator T() const { return detail::read_element<T>(data(), leaf_.index); }

    // NOLINTBEGIN(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment): it is a proxy
    const element_reference& operator=(const T& value) const {
        detail::check_index(leaf_.index, data().size());
        detail::upload(data(), leaf_.index * sizeof(T), &value, sizeof(T));
        return *this;
    }

    const element_reference& operator=(const element_reference& other) const { return *this = static_cast<T>(other); }

    /// Stores a lazy reduction or a formula of scalars, without waiting.
    template <expression E>
        requires detail::assignable_to<E, detail::terminal<detail::element_leaf<T>>>
    const element_reference& operator=(const E& e) const {
        detail::assign(detail::make_terminal(leaf_), detail::borrow_tree(e));
        return *this;
    }
    // NOLINTEND(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment)

#define FUSEL_DETAIL_UPDATE(assignment)                                                                                \
    template <class U>                                                                                                 \
        requires requires(T& x, const U& y) { x assignment y; }                                                        \
    const element_reference& operator assignment(const U & y) const {                                                  \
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

    /// In an expression it is a host scalar, read as it enters.
    friend auto leaf_of(const element_reference& x)
        requires computable<T>
    {
        return detail::leaf_of(x.operator T());
    }

    friend detail::element_leaf<T> target_leaf_of(const element_reference& x) { return x.leaf_; }

private:
    detail::element_leaf<T> leaf_;

    [[nodiscard]] const detail::storage& data() const { return leaf_.source->current(); }
};

} // namespace fusel
