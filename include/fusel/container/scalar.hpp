#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/container/element_reference.hpp>
#include <fusel/container/ownership.hpp>
#include <fusel/expr/functions.hpp>
#include <fusel/expr/operators.hpp>

#include <ostream>

namespace fusel {
namespace detail {

inline context_state& context_of_scalar(const storage& data) {
    if (!data.ctx) fail<invalid_argument>({"a scalar is read after it was moved from"});
    return *data.ctx;
}

template <class T> struct scalar_leaf {
    using value_type = T;
    static constexpr properties traits{};
    static constexpr bool writable = true;

    storage_handle source;

    node_id lower(statement& s) const {
        context_of_scalar(source->current());
        return chosen_scalar<T>(s, s.single(source->current(), type_of<T>));
    }
};

} // namespace detail

/// One value in device memory. Assigning it and using it in expressions do not wait; only `get()` does.
template <computable T> class scalar : public expression_base {
    using as_target = detail::terminal<detail::scalar_leaf<T>>;
    using assignment = detail::container_assignment<as_target>;
    friend assignment;
    static constexpr detail::container_form form{detail::number_type<T>, detail::lower_scalar};

public:
    using value_type = T;

    explicit scalar(const fusel::context& ctx = {}, T value = {}, detail::source_line line = detail::here())
        : data_(allocate(state_of(ctx))) {
        const detail::line_scope scope(line);
        detail::fill_elements(data_.data(), &value, form);
    }

    /// The value of a lazy reduction or a formula of scalars, in its context.
    template <expression E>
        requires detail::assignable_to<E, as_target>
    scalar(const E& e, detail::source_line line = detail::here()) {
        const detail::line_scope scope(line);
        assign(detail::borrow_tree(e));
    }

    scalar(const scalar& other, detail::source_line line = detail::here())
        : expression_base(), data_(detail::duplicate(other.data_.data(), form, line)) {}
    scalar(scalar&&) noexcept = default;
    ~scalar() = default;

    /// Takes a host value, a lazy reduction or a formula of scalars. Throws `context_mismatch`.
    scalar& operator=(detail::right_side<scalar, assignment> source) & {
        source.assign_to(*this);
        return *this;
    }

    // `container_assignment` says why copying and moving are declared in this way.
    scalar& operator=(const scalar&) &
        requires false
    = delete;

    template <std::same_as<const scalar> Same> scalar& operator=(Same& other) & { // NOLINT(*-assign-operator)
        assign(detail::as_tree(other));
        return *this;
    }

    template <class = void> scalar& operator=(scalar&& other) & noexcept {
        data_ = std::move(other.data_);
        return *this;
    }

    template <class E> auto operator=(const E&) && FUSEL_DETAIL_REFUSED(FUSEL_DETAIL_TEMPORARY_COPY);

    void swap(scalar& other) noexcept { data_.swap(other.data_); }
    friend void swap(scalar& a, scalar& b) noexcept { a.swap(b); }

    /// Waits for the value.
    [[nodiscard]] T get(detail::source_line line = detail::here()) const {
        detail::context_of_scalar(data_.data());
        return detail::read_element<T>(data_.data(), 0, line);
    }

    [[nodiscard]] fusel::context context() const {
        return fusel::context(share(detail::context_of_scalar(data_.data())));
    }

    /// Waits.
    friend std::ostream& operator<<(std::ostream& out, const scalar& x) { return out << x.get(); }

    friend detail::scalar_leaf<T> leaf_of(const scalar& x) { return {x.data_.share()}; }

private:
    detail::variable data_;

    static detail::storage allocate(detail::context_state& ctx) { return detail::storage::on_lead(ctx, sizeof(T), 1); }

    template <class Source> void assign(const Source& source) {
        if (data_.data().ctx) {
            detail::assign(detail::as_tree(*this), source);
            return;
        }
        const detail::extent known = extent_of(source);
        detail::variable fresh(known.ctx != nullptr ? allocate(*known.ctx) : allocate(state_of(fusel::context())));
        detail::assign(detail::make_terminal(detail::scalar_leaf<T>{fresh.share()}), source);
        data_ = std::move(fresh);
    }
};

template <expression E> scalar(const E&) -> scalar<value_t<E>>;

} // namespace fusel

#include <fusel/base/pop_macros.inc>
