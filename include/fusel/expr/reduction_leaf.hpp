#pragma once

#include <fusel/exec/run.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/reduction_kinds.hpp>
#include <fusel/expr/views/reshape.hpp>

#include <memory>
#include <utility>

namespace fusel::detail {

/// Runs a statement that computes one value for `outer`, unless `outer` has run the same already, and returns the
/// storage that holds the value.
inline const storage& run_first(statement& outer, std::shared_ptr<statement> inner, type of, value_id value) {
    if (const storage* known = outer.result_of(*inner)) return *known;
    const auto result = std::make_shared<const storage>(storage::on_part(*outer.ctx, outer.ctx->lead, size_of(of), 1));
    statement s = *inner;
    s.write(op::result, {result.get(), of, no_map}, value);
    run(s);
    return outer.keep({result, std::move(inner)});
}

/// What a reduction needs besides its elements.
template <class R> struct reduction_details {
    const reduction* kind;
    const char* refuses_nothing = nullptr; ///< its name, if no elements are an error
    const function* combine = nullptr;
    R start{};
};

/// The reduction of `Source`'s elements, each converted to `Element`, to one `R`.
template <class R, class Element, class Source> struct reduction_leaf {
    using value_type = R;
    static constexpr properties traits{.components = Source::traits.components};

    static constexpr std::size_t source_rank = Source::traits.rank;

    Source source;
    reduction_details<R> details;
    std::uint64_t serial = take_serials(std::max<std::size_t>(traits.components, 1));

    [[nodiscard]] std::uint64_t serial_of(frame f) const { return serial + (traits.components == 0 ? 0 : f.component); }

    void check_count(std::size_t count) const {
        if (count == 0 && details.refuses_nothing != nullptr)
            fail<invalid_argument>({"the ", details.refuses_nothing, " of no elements is not defined"});
    }

    void measure(extent& known) const { check_count(shape_within(source, known).count()); }

    /// A position counts row by row, and the search for one needs the elements in that order.
    value_id record(statement& s, frame f) const {
        for (const auto& [known, value] : s.joined)
            if (f.in_epilogue() && known == serial_of(f)) return value;
        if constexpr (source_rank > 1 && std::same_as<R, std::size_t>)
            if (details.kind->indexed && details.combine == nullptr) return record_of(flat_view<false>(source), s, f);
        return record_of(source, s, f);
    }

    /// In an epilogue it joins the statement's own pass, if that has its shape. Elsewhere it is computed first.
    template <class Elements> value_id record_of(const Elements& elements, statement& s, frame f) const {
        extent ignored;
        const extent own = extent_within(elements, ignored);
        if (f.in_epilogue() && s.domain.rank == 0) s.run_over(own.size, own.is_reversed());
        if (f.in_epilogue() && s.size() == own.size)
            return s.joined.emplace_back(serial_of(f), reduce(s, elements, f.component, own.size.count())).second;
        auto inner = std::make_shared<statement>(s.ctx, own.size, own.is_reversed());
        const value_id value = reduce(*inner, elements, f.component, own.size.count());
        return s.read(op::load, run_first(s, std::move(inner), type_of<R>, value), type_of<R>, no_map, f.in_epilogue());
    }

    /// Adds the reduction, each of whose results has `terms` elements, to a pass over `elements`.
    template <class Elements>
    value_id reduce(statement& s, const Elements& elements, std::size_t component, std::size_t terms) const {
        node n{.kind = op::reduce, .of = type_of<R>, .definition = details.kind};
        n.in[0] = detail::record<Element>(elements, s, {s, component});
        if (details.kind == &reductions::mean) {
            const auto count = static_cast<real_of<R>>(terms);
            n.in[1] = s.add_parameter(type_of<real_of<R>>, &count);
        } else if (details.combine != nullptr) {
            n.in[1] = s.add_parameter(type_of<R>, &details.start);
            n.in[2] = s.code.add({.kind = op::function, .of = type::boolean, .definition = details.combine});
        }
        return s.code.add(n);
    }
};

template <class R, class Element = R, class E> auto make_reduction(E&& e, reduction_details<R> details) {
    return make_terminal(reduction_leaf<R, Element, tree_of<E>>{as_tree(std::forward<E>(e)), details});
}

} // namespace fusel::detail
