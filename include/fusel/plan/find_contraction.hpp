#pragma once

// Recognises a contraction, however it was spelled: a reduction over a formula of arrays that are broadcast along
// different axes. Its kernel loads each element of those arrays once for a whole tile of results.
//
// In `min(expand_dims(A, axis(2)) + expand_dims(B, axis(0)), axis(1))`, `A` varies along the axes 0 and 1, and `B`
// along 1 and 2. No array varies along both 0 and 2, so those become the rows and the columns, and 1 the terms.
//
// A set of axes of the reduced formula is a word with a bit for each.

#include <fusel/plan/contraction.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

namespace fusel::detail {

/// Finds the axes along which each array under a formula varies. It may report too many, but never too few.
class variation {
public:
    small_vector<std::size_t> arrays; ///< a set of axes for each

    /// With `enters_loops`, a short reduction counts as a formula, since the kernel will run it as a loop.
    FUSEL_DETAIL_COLD variation(const planner& plans, node_id formula, const shape& size, bool enters_loops)
        : plans_(plans), g_(plans.g), enters_loops_(enters_loops) {
        drivers own{};
        for (std::size_t axis = 0; axis < size.rank; ++axis)
            if (size.extents[axis] > 1) own[axis] = std::size_t{1} << axis;
        visit(formula, own);
    }

    [[nodiscard]] std::size_t of_any() const {
        std::size_t axes = 0;
        for (const std::size_t each : arrays) axes |= each;
        return axes;
    }

private:
    /// For each axis of a node, the formula's axes that move it.
    using drivers = std::array<std::size_t, max_rank>;

    static constexpr std::size_t most_visits = 1024; // a formula that shares its parts has very many paths

    const planner& plans_;
    const array_graph& g_;
    bool enters_loops_;
    std::size_t visits_ = 0;

    void add_array(const drivers& moved) {
        std::size_t axes = 0;
        for (const std::size_t each : moved) axes |= each;
        if (std::find(arrays.begin(), arrays.end(), axes) == arrays.end()) arrays.push_back(axes);
    }

    [[nodiscard]] drivers unstretched(node_id id, drivers moved) const {
        const shape& size = g_.shape_of(id);
        for (std::size_t axis = 0; axis < max_rank; ++axis)
            if (axis >= size.rank || size.stretches(axis)) moved[axis] = 0;
        return moved;
    }

    FUSEL_DETAIL_COLD void visit_view(node_id id, const drivers& moved) {
        const node_id source = g_.nodes[id].in[0];
        const auto view = g_.attributes<view_attributes>(id);
        drivers inner{};
        for (std::size_t axis = 0; axis < g_.shape_of(source).rank; ++axis)
            if (view.routes[axis].driver != no_axis) inner[axis] = moved[view.routes[axis].driver];
        visit(source, inner);
    }

    FUSEL_DETAIL_COLD void visit_reduction(node_id id, const drivers& moved) {
        const node_id source = g_.nodes[id].in[0];
        const std::size_t reduced = g_.attributes<reduce_attributes>(id).axis;
        if (!enters_loops_ || g_.shape_of(source).extents[reduced] > tuning::short_loop) {
            add_array(moved);
            return;
        }
        drivers inner{};
        for (std::size_t axis = 0; axis < g_.shape_of(id).rank; ++axis)
            inner[axis < reduced ? axis : axis + 1] = moved[axis];
        visit(source, inner);
    }

    FUSEL_DETAIL_COLD void visit(node_id id, const drivers& moved) {
        if (id == no_node) return;
        const array_node& n = g_.nodes[id];
        const bool is_loaded = plans_.facts[id].is_chosen || plans_.facts[id].stored.data != nullptr;
        if (is_loaded || (is_costly(n.kind) && n.kind != array_op::axis_reduce) || n.kind == array_op::reshape) {
            add_array(unstretched(id, moved));
            return;
        }
        if (++visits_ > most_visits) {
            add_array(moved); // giving up is safe, since it can only report too many axes
            return;
        }
        switch (n.kind) {
        case array_op::scalar:
        case array_op::constant:
        case array_op::pointer:
        case array_op::address: break;
        case array_op::data: add_array(g_.shape_of(id).rank > 0 ? moved : drivers{}); break;
        case array_op::position: {
            const std::size_t axis = g_.attributes<position_attributes>(id).axis;
            add_array(axis < max_rank ? drivers{moved[axis]} : moved);
            break;
        }
        case array_op::view: visit_view(id, unstretched(id, moved)); break;
        case array_op::axis_reduce: visit_reduction(id, unstretched(id, moved)); break;
        case array_op::convert:
        case array_op::builtin:
        case array_op::argument:
        case array_op::call:
        case array_op::broadcast:
            for (const node_id input : n.in) visit(input, moved);
            break;
        default: add_array(moved);
        }
    }
};

class contraction_finder {
public:
    /// `id` is an `axis_reduce`.
    FUSEL_DETAIL_COLD contraction_finder(planner& plans, node_id id)
        : plans_(plans), g_(plans.g), id_(id), kind_(g_.attributes<reduce_attributes>(id).kind), formula_(id) {
        enter_reduction();
        while (continues_reduction()) enter_reduction();
    }

    /// The reduction as a contraction, if tiles would pay.
    FUSEL_DETAIL_COLD std::optional<contraction> find() {
        const bool has_terms = size().count() > 0 && count_along(size(), reduced_) > tuning::short_loop;
        if (!has_terms || needs_exact_order() || is_better_reduced_by_parts()) return std::nullopt;
        if (std::optional<contraction> product = as_product()) return product;
        // A CPU's plain reduction has vectors, and its cache does what local memory would.
        if (!plans_.devices.traits(plans_.devices.lead).gpu_schedule) return std::nullopt;
        return as_any_formula();
    }

private:
    struct sides {
        std::size_t rows = 0, columns = 0;
    };

    planner& plans_;
    const array_graph& g_;
    node_id id_;
    const reduction* kind_;
    node_id formula_;         // of the terms
    std::size_t reduced_ = 0; // of its axes

    [[nodiscard]] const shape& size() const { return g_.shape_of(formula_); }
    [[nodiscard]] bool is_reduced(std::size_t axis) const { return (reduced_ >> axis & 1U) != 0; }

    [[nodiscard]] bool is_only_read_here(node_id id) const {
        const node_facts& facts = plans_.facts[id];
        return !facts.is_chosen && !facts.is_planned();
    }

    /// A reduction over several axes is lowered as one for each run of neighbours.
    [[nodiscard]] bool continues_reduction() const {
        if (g_.nodes[formula_].kind != array_op::axis_reduce || !is_only_read_here(formula_)) return false;
        const bool can_regroup = kind_->composes && !kind_->indexed && !kind_->takes_count;
        return can_regroup && g_.attributes<reduce_attributes>(formula_).kind == kind_;
    }

    /// How many axes of its source a node has merged into this one, if that is all that it does; else 1.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t merged_axes(node_id id, std::size_t axis) const {
        if (g_.nodes[id].kind != array_op::reshape || !is_only_read_here(id)) return 1;
        const shape &merged = g_.shape_of(id), &source = g_.shape_of(g_.nodes[id].in[0]);
        if (source.rank <= merged.rank) return 1;
        const std::size_t count = source.rank - merged.rank + 1;
        for (std::size_t k = 0; k < merged.rank; ++k)
            if (k != axis && merged.extents[k] != source.extents[k < axis ? k : k + count - 1]) return 1;
        return count;
    }

    /// Steps from a reduction to its source, and adds the axes that it reduces.
    FUSEL_DETAIL_COLD void enter_reduction() {
        const std::size_t axis = g_.attributes<reduce_attributes>(formula_).axis;
        formula_ = g_.nodes[formula_].in[0];
        const std::size_t count = merged_axes(formula_, axis);
        if (count > 1) formula_ = g_.nodes[formula_].in[0];
        // The source has `count` more axes, from `axis` on, so the later reduced axes move up by that many.
        const std::size_t earlier = reduced_ & ((std::size_t{1} << axis) - 1);
        const std::size_t later = reduced_ ^ earlier;
        const std::size_t added = ((std::size_t{1} << count) - 1) << axis;
        reduced_ = earlier | added | later << count;
    }

    [[nodiscard]] bool needs_exact_order() const { return plans_.devices.reproducible && kind_->exact_form != nullptr; }

    /// Where the parts divide the terms, each can reduce its own. Tiles would have each part fetch all of them.
    [[nodiscard]] bool is_better_reduced_by_parts() {
        if (plans_.has_one_home()) return false;
        const memory_walk walk = plans_.walks.of(formula_);
        const auto outermost = std::max_element(walk.steps.begin(), walk.steps.end()) - walk.steps.begin();
        return is_reduced(static_cast<std::size_t>(outermost)) && g_.shape_of(id_).count() < walk.elements;
    }

    [[nodiscard]] bool are_worth_tiles(sides found) const {
        const std::size_t m = count_along(size(), found.rows), n = count_along(size(), found.columns);
        return std::min(m, n) >= tuning::least_contraction_side && m * n >= tuning::least_product_group;
    }

    /// The contraction of the whole formula, whose rows and columns are these of its axes.
    [[nodiscard]] FUSEL_DETAIL_COLD contraction with_sides(sides found) const {
        contraction whole{.id = id_, .kind = kind_, .left = {formula_, &size()}};
        for (std::size_t axis = 0, kept = 0; axis < size().rank; ++axis) {
            if (!is_reduced(axis)) {
                whole.rows |= (found.rows >> axis & 1U) << kept;
                whole.columns |= (found.columns >> axis & 1U) << kept;
                whole.left.axes[axis] = kept++;
            } else if (size().extents[axis] == 1) {
                whole.left.axes[axis] = no_axis;
            } else {
                whole.left.axes[axis] = g_.shape_of(id_).rank + whole.terms.rank;
                whole.terms.add_axis(size().extents[axis]);
            }
        }
        return whole;
    }

    [[nodiscard]] bool is_sum_of_products() const {
        const array_node& n = g_.nodes[formula_];
        if (kind_->name != "sum" && kind_->name != "integer_sum") return false;
        if (n.kind != array_op::builtin || !is_only_read_here(formula_)) return false;
        const bool has_one_type = g_.nodes[n.in[0]].of == n.of && n.in[1] != no_node && g_.nodes[n.in[1]].of == n.of;
        return has_one_type && g_.attributes<builtin_attributes>(formula_).row->name == "multiply";
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::optional<contraction> as_product() const {
        if (!is_sum_of_products()) return std::nullopt;
        const std::array<node_id, 3>& factors = g_.nodes[formula_].in;
        const std::size_t left = variation(plans_, factors[0], size(), false).of_any() & ~reduced_;
        const std::size_t right = variation(plans_, factors[1], size(), false).of_any() & ~reduced_;
        const sides found{left & ~right, right & ~left};
        if (!are_worth_tiles(found)) return std::nullopt;
        contraction product = with_sides(found);
        product.right = product.left;
        product.left.node = factors[0];
        product.right.node = factors[1];
        return product;
    }

    /// The axes of the result that can be grouped with `axis`: each array varies along both or along neither.
    [[nodiscard]] std::size_t axes_like(std::size_t axis, const small_vector<std::size_t>& arrays) const {
        std::size_t alike = ~reduced_ & ((std::size_t{1} << size().rank) - 1);
        for (const std::size_t varies : arrays) alike &= (varies >> axis & 1U) != 0 ? varies : ~varies;
        return alike;
    }

    static bool any_varies_along_both(const small_vector<std::size_t>& arrays, std::size_t a, std::size_t b) {
        for (const std::size_t varies : arrays)
            if ((varies & a) != 0 && (varies & b) != 0) return true;
        return false;
    }

    /// Whether many results read just the same terms, as each body reads all others in the sum of their forces.
    [[nodiscard]] bool share_all_terms(std::size_t axes, const small_vector<std::size_t>& arrays) const {
        const std::size_t shorter = std::min(count_along(size(), axes), count_along(size(), reduced_));
        return shorter >= tuning::least_shared_terms && !any_varies_along_both(arrays, axes, axes);
    }

    /// The sides with the most results, among those for which no array varies along both.
    [[nodiscard]] FUSEL_DETAIL_COLD sides largest_sides(const small_vector<std::size_t>& arrays) const {
        sides best;
        const auto area = [&](sides of) { return count_along(size(), of.rows | of.columns); };
        for (std::size_t a = 0; a < size().rank; ++a) {
            for (std::size_t b = 0; b < size().rank; ++b) {
                if (is_reduced(a) || is_reduced(b)) continue;
                const std::size_t columns = axes_like(a, arrays);
                const sides tried{axes_like(b, arrays) & ~columns, columns};
                if (any_varies_along_both(arrays, tried.rows, columns) || area(tried) <= area(best)) continue;
                if (are_worth_tiles(tried) || share_all_terms(columns, arrays)) best = tried;
            }
        }
        return best;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::optional<contraction> as_any_formula() const {
        // An array that is the same for all terms stays in registers, whichever results it varies along.
        const variation all(plans_, formula_, size(), true);
        small_vector<std::size_t> arrays;
        for (const std::size_t varies : all.arrays)
            if ((varies & reduced_) != 0) arrays.push_back(varies);
        const sides found = largest_sides(arrays);
        if (arrays.empty() || found.columns == 0) return std::nullopt;

        const contraction whole = with_sides(found);
        const contraction_plan plan(plans_, whole);
        const std::size_t units = plans_.devices.traits(plans_.devices.lead).compute_units;
        if (plan.items() * plan.chunks() < units * tuning::least_contraction_items) return std::nullopt;
        return whole;
    }
};

/// A reduction along an axis as a contraction, and then those of its siblings that can share its tiles. The list is
/// empty if it is no contraction.
FUSEL_DETAIL_COLD inline small_vector<contraction, 1> find_contractions(planner& plans, node_id id) {
    const std::optional<contraction> first = contraction_finder(plans, id).find();
    if (!first) return {};
    small_vector<contraction, 1> all{*first};
    if (first->is_product()) return all;

    const std::size_t chunks = contraction_plan(plans, *first).chunks();
    for (const node_id sibling : plans.with_siblings(id)) {
        const std::optional<contraction> other =
            sibling == id ? std::nullopt : contraction_finder(plans, sibling).find();
        if (!other || other->is_product() || other->terms != first->terms) continue;
        const bool has_same_sides = other->rows == first->rows && other->columns == first->columns;
        if (has_same_sides && contraction_plan(plans, *other).chunks() == chunks) all.push_back(*other);
    }
    return all;
}

} // namespace fusel::detail
