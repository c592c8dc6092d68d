#pragma once

#include <fusel/container/multivector.hpp>
#include <fusel/interop/compat/vexcl/vector.hpp>

#include <array>
#include <cstddef>
#include <tuple>
#include <vector>

namespace vex {

/// `N` vectors under one statement. On the host, the components lie one after another.
template <fusel::element T, std::size_t N> class multivector : public fusel::expression_base {
    using queues = std::vector<command_queue>;

public:
    using subtype = vector<T>;
    using sub_value_type = T;
    using value_type = std::array<T, N>;

    multivector() = default;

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

    [[nodiscard]] std::size_t size() const { return components_[0].size(); }
    [[nodiscard]] const queues& queue_list() const { return components_[0].queue_list(); }

    template <fusel::operand E> multivector& operator=(const E& e) {
        fusel::detail::assign_variables<T>(
            std::apply([](auto&... c) { return std::array{&variable_of(c)...}; }, components_),
            fusel::detail::borrow_tree(e));
        return *this;
    }

    /// Gives each component an expression of its own.
    template <fusel::operand... E>
        requires(sizeof...(E) == N)
    multivector& operator=(const std::tuple<E...>& sources) {
        std::apply([&](auto&... c) { fusel::tie(c...) = sources; }, components_);
        return *this;
    }

    friend fusel::detail::multivector_leaf<T, N> leaf_of(const multivector& x) {
        return std::apply([](const auto&... c) { return fusel::detail::multivector_leaf<T, N>{{leaf_of(c)...}}; },
                          x.components_);
    }

private:
    std::array<vector<T>, N> components_;
};

template <fusel::element T, std::size_t N> void copy(const multivector<T, N>& from, std::vector<T>& to) {
    fusel::detail::check_copy_sizes(N * from.size(), to.size());
    for (std::size_t k = 0; k < N; ++k) vex::copy(from(k), to.data() + k * from.size());
}

template <fusel::element T, std::size_t N> void copy(const std::vector<T>& from, multivector<T, N>& to) {
    fusel::detail::check_copy_sizes(from.size(), N * to.size());
    for (std::size_t k = 0; k < N; ++k) vex::copy(from.data() + k * to.size(), to(k));
}

} // namespace vex
