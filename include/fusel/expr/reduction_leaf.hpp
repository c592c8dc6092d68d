#pragma once

#include <fusel/exec/run.hpp>
#include <fusel/expr/assign.hpp>
#include <fusel/expr/reduction_kinds.hpp>

#include <memory>
#include <utility>

namespace fusel::detail {

/// Runs a statement that computes one value for `outer`, unless `outer` has run the same already, and returns the
/// storage that holds the value.
inline const storage& run_first(statement& outer, std::shared_ptr<statement> inner, type of, value_id value) {
    for (const statement::prerequisite& earlier : outer.prerequisites)
        if (earlier.source && earlier.source->same_work(*inner)) return *earlier.result;
    const auto result = std::make_shared<const storage>(storage::on_part(*outer.ctx, outer.ctx->lead, size_of(of), 1));
    statement s = *inner;
    s.write(op::result, {result.get(), of, no_map}, value);
    run(s);
    outer.prerequisites.push_back({std::move(inner), result});
    return *result;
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

    Source source;
    reduction_details<R> details;

    void measure(extent& known) const {
        if (shape_within(source, known).count() == 0 && details.refuses_nothing != nullptr)
            fail<invalid_argument>({"the ", details.refuses_nothing, " of no elements is not defined"});
    }

    /// In an epilogue it joins the statement's own pass, if that has its shape. Elsewhere it is computed first.
    value_id record(statement& s, frame f) const {
        const shape size = shape_of(source);
        if (f.at == no_map && (s.domain.rank == 0 || s.domain == size)) {
            s.domain = size;
            return reduce(s, f.component);
        }
        auto inner = std::make_shared<statement>(s.ctx, size);
        const value_id value = reduce(*inner, f.component);
        return s.read(op::load, run_first(s, std::move(inner), type_of<R>, value), type_of<R>, no_map, f.at == no_map);
    }

    value_id reduce(statement& s, std::size_t component) const {
        node n{.kind = op::reduce, .of = type_of<R>, .definition = details.kind};
        n.in[0] = detail::record<Element>(source, s, {position_map, component});
        if (details.kind == &reductions::mean) {
            const auto count = static_cast<real_of<R>>(s.domain.count());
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
