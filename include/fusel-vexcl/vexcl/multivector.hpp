#pragma once

#include <fusel/container/multivector.hpp>
#include <vexcl/vector.hpp>

#include <boost/iterator/iterator_facade.hpp>
#include <boost/proto/make_expr.hpp>

#include <array>
#include <cstddef>
#include <ostream>
#include <tuple>
#include <vector>

namespace vex {
namespace detail {

/// What `X[i]` gives: a `std::array`. Assigning to the temporary writes the multivector; a named copy is only values.
template <class T, std::size_t N> class element_row : public std::array<T, N> {
    using values = std::array<T, N>;

public:
    element_row(const values& read, std::array<vector<T>, N>& components, std::size_t i)
        : values(read), components_(&components), index_(i) {}
    element_row(const element_row&) = default;
    ~element_row() = default;

    // NOLINTBEGIN(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment,
    // *-const-return-type): it is a proxy
    values operator=(const values& given) && {
        for (std::size_t k = 0; k < N; ++k) (*components_)[k][index_] = given[k];
        return given;
    }
    values operator=(const element_row& other) && { return std::move(*this) = values(other); }
    values& operator=(const values& given) & { return static_cast<values&>(*this) = given; }
    values& operator=(const element_row& other) & { return *this = values(other); }

    T& operator[](std::size_t k) & { return this->at(k); }
    const T& operator[](std::size_t k) const& { return this->at(k); } // which is all that the temporary has
    // NOLINTEND(*-unconventional-assign-operator, *-c-copy-assignment-signature, *-self-assignment,
    // *-const-return-type)

private:
    std::array<vector<T>, N>* components_;
    std::size_t index_;
};

template <class Owner, class Value, class Reference>
class index_iterator : public boost::iterator_facade<index_iterator<Owner, Value, Reference>, Value,
                                                     std::random_access_iterator_tag, Reference> {
public:
    index_iterator() = default;
    index_iterator(Owner& owner, std::size_t i) : owner_(&owner), index_(static_cast<std::ptrdiff_t>(i)) {}

private:
    friend class boost::iterator_core_access;

    Owner* owner_ = nullptr;
    std::ptrdiff_t index_ = 0;

    [[nodiscard]] Reference dereference() const { return (*owner_)[static_cast<std::size_t>(index_)]; }
    [[nodiscard]] bool equal(const index_iterator& other) const { return index_ == other.index_; }
    [[nodiscard]] std::ptrdiff_t distance_to(const index_iterator& other) const { return other.index_ - index_; }
    void increment() { ++index_; }
    void decrement() { --index_; }
    void advance(std::ptrdiff_t n) { index_ += n; }
};

} // namespace detail

/// `N` vectors under one statement. On the host, the components lie one after another.
template <class T, std::size_t N> class multivector : public fusel::expression_base {
    using queues = std::vector<command_queue>;

public:
    using subtype = vector<T>;
    using sub_value_type = T;
    using value_type = std::array<T, N>;
    using element = detail::element_row<T, N>;
    using iterator = detail::index_iterator<multivector, value_type, element>;
    using const_iterator = detail::index_iterator<const multivector, value_type, value_type>;

    static constexpr std::size_t NDIM = N; // NOLINT(*-identifier-naming)

    multivector() = default;

    template <fusel::array_expression E> multivector(const E& e) { *this = e; }

    multivector(const queues& on, std::size_t n, const T* host = nullptr,
                backend::mem_flags flags = backend::MEM_READ_WRITE) {
        for (std::size_t k = 0; k < N; ++k)
            components_[k].resize(on, n, host != nullptr ? host + k * n : nullptr, flags);
    }

    /// Throws `fusel::size_mismatch` unless the size is a multiple of `N`.
    multivector(const queues& on, const std::vector<T>& host, backend::mem_flags flags = backend::MEM_READ_WRITE)
        : multivector(on, host.size() / N, host.data(), flags) {
        fusel::detail::check_copy_sizes(host.size(), N * size());
    }

    explicit multivector(std::size_t n) : multivector(current_context(), n) {}

    void resize(const queues& on, std::size_t n) { *this = multivector(on, n); }
    void resize(std::size_t n) { *this = multivector(n); }
    void clear() { *this = T{}; }

    /// These throw `std::out_of_range`.
    [[nodiscard]] vector<T>& operator()(std::size_t k) { return components_.at(k); }
    [[nodiscard]] const vector<T>& operator()(std::size_t k) const { return components_.at(k); }

    /// Element `i` of each component. Waits.
    [[nodiscard]] const value_type operator[](std::size_t i) const { // NOLINT(*-const-return-type): refuses assignment
        return std::apply([&](const auto&... c) { return value_type{c[i]...}; }, components_);
    }

    [[nodiscard]] element operator[](std::size_t i) { return {std::as_const(*this)[i], components_, i}; }

    [[nodiscard]] iterator begin() { return {*this, 0}; }
    [[nodiscard]] iterator end() { return {*this, size()}; }
    [[nodiscard]] const_iterator begin() const { return {*this, 0}; }
    [[nodiscard]] const_iterator end() const { return {*this, size()}; }

    void swap(multivector& other) noexcept { components_.swap(other.components_); }
    friend void swap(multivector& a, multivector& b) noexcept { a.swap(b); }

    [[nodiscard]] std::size_t size() const { return components_[0].size(); }
    [[nodiscard]] const queues& queue_list() const { return components_[0].queue_list(); }

    template <fusel::operand E> multivector& operator=(const E& e) {
        if (detail::checks_sizes && size() > 0) {
            fusel::detail::assign(fusel::detail::as_tree(*this), fusel::detail::borrow_tree(e));
            return *this;
        }
        fusel::detail::assign_variables<T>(
            std::apply([](auto&... c) { return std::array{&variable_of(c)...}; }, components_),
            fusel::detail::borrow_tree(e));
        return *this;
    }

    /// Gives each component an expression of its own.
    template <fusel::operand... E>
        requires(sizeof...(E) == N)
    multivector& operator=(const std::tuple<E...>& sources) {
        *this = fusel::detail::make_terminal(fusel::detail::component_list<T>(sources));
        return *this;
    }

    friend fusel::detail::multivector_leaf<T, N> leaf_of(const multivector& x) {
        return std::apply([](const auto&... c) { return fusel::detail::multivector_leaf<T, N>{{leaf_of(c)...}}; },
                          x.components_);
    }

private:
    std::array<vector<T>, N> components_;
};

template <class T, std::size_t N, class U> void copy(const multivector<T, N>& from, std::vector<U>& to) {
    fusel::detail::check_copy_sizes(N * from.size(), to.size());
    for (std::size_t k = 0; k < N; ++k) fusel::copy(from(k), std::span(to).subspan(k * from.size(), from.size()));
}

template <class T, std::size_t N, class U> void copy(const std::vector<U>& from, multivector<T, N>& to) {
    fusel::detail::check_copy_sizes(from.size(), N * to.size());
    for (std::size_t k = 0; k < N; ++k) fusel::copy(std::span(from).subspan(k * to.size(), to.size()), to(k));
}

/// Prints a row for each element: its index, and its components in parentheses. Waits.
template <class T, std::size_t N> std::ostream& operator<<(std::ostream& out, const multivector<T, N>& x) {
    std::vector<T> values(N * x.size());
    vex::copy(x, values);
    return detail::print_rows(out, x.size(), 1, [&](std::size_t i) {
        out << " (";
        for (std::size_t k = 0; k < N; ++k) detail::print_value(out, values[k * x.size() + i]);
        out << ')';
    });
}

// Boost.odeint's adapter declares an `abs` of its own with these two names. The one below is more constrained, and
// wins.
struct abs_func {};
struct fabs_func {};

template <class T, std::size_t N>
    requires(N > 0)
auto abs(const multivector<T, N>& x) {
    return fusel::abs(x);
}

} // namespace vex

template <class T, std::size_t N>
struct std::tuple_size<vex::detail::element_row<T, N>> : std::integral_constant<std::size_t, N> {};
template <std::size_t K, class T, std::size_t N>
struct std::tuple_element<K, vex::detail::element_row<T, N>> : std::type_identity<T> {};
