#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/vector.hpp>

#include <array>
#include <tuple>
#include <utility>

namespace fusel {
namespace detail {

template <class T, std::size_t N> struct multivector_leaf {
    using value_type = T;
    static constexpr properties traits{.rank = 1, .components = N};
    static constexpr bool writable = true;

    std::array<data_leaf<T>, N> components;

    node_id lower(statement& s) const {
        shape size;
        for (const data_leaf<T>& component : components) agree(size, s.shape_of(component.lower(s)));
        return components[s.component].lower(s);
    }
};

} // namespace detail

/// `N` vectors of one size. A statement on it acts on each in one kernel, and a `std::array` or a `std::tuple`
/// in the statement gives each an operand of its own.
template <element T, std::size_t N>
    requires(N > 0)
class multivector : public expression_base, public detail::container_base<multivector<T, N>> {
    using as_target = detail::terminal<detail::multivector_leaf<T, N>>;
    using assignment = detail::container_assignment<as_target>;
    friend assignment;

public:
    using value_type = T;

    /// Empty, and of no context until it is assigned or resized.
    multivector() = default;

    multivector(const fusel::context& ctx, detail::element_count n, T value = {}) {
        for (vector<T>& component : components_) component = vector<T>(ctx, n, value);
    }

    multivector(const fusel::context& ctx, detail::element_count n, uninitialized_t tag) {
        for (vector<T>& component : components_) component = vector<T>(ctx, n, tag);
    }

    explicit multivector(detail::element_count n, T value = {}) : multivector(fusel::context(), n, value) {}

    /// The values of an expression, with its size and context.
    template <array_expression E>
        requires detail::assignable_to<E, as_target>
    multivector(const E& e, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        detail::shape_of(detail::borrow_tree(e));
        assign(detail::borrow_tree(e));
    }

    multivector(const multivector&) = default;
    multivector(multivector&&) noexcept = default;
    ~multivector() = default;

    /// Takes the size and the values of the right side. Throws `size_mismatch` or `context_mismatch`.
    multivector& operator=(detail::right_side<multivector, assignment> source) & {
        source.assign_to(*this);
        return *this;
    }

    // `container_assignment` says why copying and moving are declared in this way.
    multivector& operator=(const multivector&) &
        requires false
    = delete;

    template <std::same_as<const multivector> Same>
    multivector& operator=(Same& other) & { // NOLINT(*-assign-operator): `Same` is `const multivector`
        assign(detail::as_tree(other));
        return *this;
    }

    template <class = void> multivector& operator=(multivector&& other) & noexcept {
        components_ = std::move(other.components_);
        return *this;
    }

    /// Gives each component an expression of its own.
    template <detail::assignable_to<detail::tree_of<vector<T>&>>... E>
        requires(sizeof...(E) == N)
    multivector& operator=(const std::tuple<E...>& sources) & {
        assign(detail::make_terminal(detail::component_list<T>(sources)));
        return *this;
    }

    /// Component `k`. Throws `out_of_range`.
    [[nodiscard]] vector<T>& operator()(std::size_t k) & { return components_[checked(k)]; }
    [[nodiscard]] const vector<T>& operator()(std::size_t k) const& { return components_[checked(k)]; }

    /// The size of each component.
    [[nodiscard]] std::size_t size() const noexcept { return components_[0].size(); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    [[nodiscard]] fusel::context context() const { return components_[0].context(); }

    /// Keeps the front of each component. If it throws, none has changed.
    void resize(detail::element_count n, T value = {}) {
        std::array<detail::storage, N> fresh;
        for (std::size_t k = 0; k < N; ++k)
            if (components_[k].size() != n.value)
                fresh[k] = detail::resized(variable_of(components_[k]).data(), sizeof(T), n.value, &value);
        for (std::size_t k = 0; k < N; ++k)
            if (fresh[k].ctx) variable_of(components_[k]).reset(std::move(fresh[k]));
    }

    void fill(T value, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        for (vector<T>& component : components_) component.fill(value);
    }

    template <class E> auto operator=(const E&) && FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_TEMPORARY_COPY);

    void swap(multivector& other) noexcept { components_.swap(other.components_); }
    friend void swap(multivector& a, multivector& b) noexcept { a.swap(b); }

    friend detail::multivector_leaf<T, N> leaf_of(const multivector& x) {
        return std::apply([](const auto&... c) { return detail::multivector_leaf<T, N>{{leaf_of(c)...}}; },
                          x.components_);
    }

private:
    std::array<vector<T>, N> components_;

    static std::size_t checked(std::size_t k) {
        if (k >= N) detail::fail<out_of_range>({"there is no component ", k, " in a multivector of ", N});
        return k;
    }

    template <class Source> void assign(const Source& source) {
        detail::assign_variables<T>(std::apply([](auto&... c) { return std::array{&variable_of(c)...}; }, components_),
                                    source);
    }
};

template <array_expression E>
    requires(detail::tree_of<E>::traits.components > 0)
multivector(const E&) -> multivector<value_t<E>, detail::tree_of<E>::traits.components>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
