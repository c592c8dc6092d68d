#pragma once

// Lowers Einstein's notation to views, products of elements and sums along axes, two operands at a time. The planner
// then finds which of those sums are worth tiles; see plan/find_contraction.hpp.

#include <fusel/linalg/einsum.hpp>
#include <fusel/linalg/matrix_product.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

namespace fusel::detail {

class einsum_lowering {
public:
    einsum_lowering(statement& s, const subscripts& axes, std::span<const node_id> operands, const reduction* sum)
        : s_(s), axes_(axes), operands_(operands), sum_(sum), all_((operand_set{1} << operands.size()) - 1) {
        extents_.fill(1);
        for (std::size_t k = 0; k < operands.size(); ++k) take_extents(k);
        for (operand_set some = 1; some <= all_; ++some) choose_split(some);
    }

    node_id lower() {
        if (choices_[all_].work == impossible)
            fail<unsupported>({"einsum needs an array of more than ", max_rank, " axes on the way to its result"});
        return laid_over(contract(all_), axes_.result);
    }

private:
    /// A bit for each operand.
    using operand_set = std::size_t;

    struct labelled {
        node_id node;
        axis_labels axes;
    };

    /// The best way to contract a set of operands. Those in `first` are contracted into one array, and the rest into
    /// another, and then those two. `work` counts the multiplications of all that.
    struct choice {
        double work;
        operand_set first;
        label_set kept; ///< the labels that the other operands or the result still need
    };
    static constexpr double impossible = std::numeric_limits<double>::max();

    statement& s_;
    const subscripts& axes_;
    std::span<const node_id> operands_;
    const reduction* sum_;
    operand_set all_;
    std::array<std::size_t, label_count> extents_{};
    std::array<choice, operand_set{1} << most_einsum_operands> choices_{};

    /// An extent of 1 stretches to fit the other operands, but not the other axes of its own.
    void take_extents(std::size_t k) {
        const shape size = s_.sized(operands_[k]);
        const axis_labels& own = axes_.operands[k];
        for (std::size_t axis = 0; axis < own.rank; ++axis) {
            const std::size_t extent = size.extents[axis], on_diagonal = size.extents[own.axis_of(own.labels[axis])];
            std::size_t& known = extents_[own.labels[axis]];
            if (known == 1) known = extent;
            if (extent == on_diagonal && (extent == known || extent == 1)) continue;
            fail<size_mismatch>({"cannot contract operand ", k, " of ", to_string(size), ": its axis ", axis,
                                 " runs together with one of extent ", extent == on_diagonal ? known : on_diagonal});
        }
    }

    [[nodiscard]] label_set labels_of(operand_set some) const {
        label_set labels = 0;
        for (std::size_t k = 0; k < operands_.size(); ++k)
            if ((some >> k & 1U) != 0) labels |= axes_.operands[k].as_set();
        return labels;
    }

    [[nodiscard]] double elements_of(label_set labels) const {
        double count = 1;
        for (; labels != 0; labels &= labels - 1)
            count *= static_cast<double>(extents_[static_cast<std::size_t>(std::countr_zero(labels))]);
        return count;
    }

    static bool fits_one_array(label_set labels) { return static_cast<std::size_t>(std::popcount(labels)) <= max_rank; }

    /// Tries each way to split some operands in two. All smaller sets have their choices already.
    void choose_split(operand_set some) {
        choice& best = choices_[some];
        best.kept = labels_of(some) & (labels_of(all_ & ~some) | axes_.result.as_set());
        best.work = std::has_single_bit(some) ? 0 : impossible;
        if (!fits_one_array(best.kept)) return;
        for (operand_set first = (some - 1) & some; first != 0; first = (first - 1) & some) {
            const choice &a = choices_[first], &b = choices_[some & ~first];
            if (a.work == impossible || b.work == impossible) continue;
            const double work = a.work + b.work + elements_of(a.kept | b.kept);
            if (work > best.work) continue;
            best.work = work;
            best.first = first;
        }
    }

    [[nodiscard]] shape shape_of(const axis_labels& axes) const {
        shape size;
        for (std::size_t axis = 0; axis < axes.rank; ++axis) size.add_axis(extents_[axes.labels[axis]]);
        check_countable(size);
        return size;
    }

    /// Appends those of some labels that are `chosen` and not there yet, in their order.
    static axis_labels followed_by(axis_labels axes, const axis_labels& more, label_set chosen = ~label_set{0}) {
        for (std::size_t axis = 0; axis < more.rank; ++axis)
            if (has_label(chosen & ~axes.as_set(), more.labels[axis])) axes.add(more.labels[axis]);
        return axes;
    }

    /// The view that has these axes. It repeats along those that are new, and takes a diagonal for a repeated label.
    node_id laid_over(const labelled& source, const axis_labels& axes) {
        if (source.axes.rank == 0) return source.node;
        const shape from = s_.shape_of(source.node);
        axis_plan view{shape_of(axes)};
        for (std::size_t axis = 0; axis < from.rank; ++axis) {
            const std::size_t label = source.axes.labels[axis];
            if (from.extents[axis] == extents_[label]) view.routes[axis].driver = axes.axis_of(label);
        }
        return s_.view(source.node, view);
    }

    /// Sums over the axes whose labels are not kept.
    labelled summed(const labelled& terms, label_set kept) {
        std::size_t reduced = 0;
        for (std::size_t axis = 0; axis < terms.axes.rank; ++axis)
            if (!has_label(kept, terms.axes.labels[axis])) reduced |= std::size_t{1} << axis;
        if (reduced == 0) return terms;
        return {reduce_along(s_, terms.node, s_.nodes[terms.node].of, {sum_}, no_node, reduced, false),
                followed_by({}, terms.axes, kept)};
    }

    labelled contract(operand_set some) {
        const choice& best = choices_[some];
        if (std::has_single_bit(some)) {
            const auto k = static_cast<std::size_t>(std::countr_zero(some));
            const axis_labels each_once = followed_by({}, axes_.operands[k]);
            return summed({laid_over({operands_[k], axes_.operands[k]}, each_once), each_once}, best.kept);
        }
        const labelled a = contract(best.first), b = contract(some & ~best.first);
        if (!fits_one_array(a.axes.as_set() | b.axes.as_set())) return as_matrices(a, b, best.kept);

        // The larger operand keeps the order of its axes, which is that of its memory.
        const bool b_is_larger = elements_of(b.axes.as_set()) > elements_of(a.axes.as_set());
        const axis_labels both = b_is_larger ? followed_by(b.axes, a.axes) : followed_by(a.axes, b.axes);
        const node_id left = laid_over(a, both), right = laid_over(b, both);
        return summed({s_.apply(interned<rows::times>(), s_.nodes[left].of, left, right), both}, best.kept);
    }

    /// An operand as a stack of matrices, each of whose three axes joins some of its own.
    node_id as_stack(const labelled& source, const std::array<axis_labels, 3>& groups) {
        axis_labels in_order;
        shape stack;
        for (const axis_labels& group : groups) {
            in_order = followed_by(in_order, group);
            stack.add_axis(shape_of(group).count());
        }
        return s_.reshape(laid_over(source, in_order), stack);
    }

    /// The contraction of two operands that have more axes together than one array can have.
    labelled as_matrices(const labelled& a, const labelled& b, label_set kept) {
        const label_set shared = a.axes.as_set() & b.axes.as_set();
        const axis_labels stack = followed_by({}, a.axes, shared & kept), terms = followed_by({}, a.axes, ~kept);
        const axis_labels rows = followed_by({}, a.axes, ~shared), columns = followed_by({}, b.axes, ~shared);
        const node_id left = as_stack(a, {stack, rows, terms}), right = as_stack(b, {stack, terms, columns});
        const axis_labels all = followed_by(followed_by(stack, rows), columns);
        return {s_.reshape(add_product(s_, left, right, sum_), shape_of(all)), all};
    }
};

FUSEL_DETAIL_API node_id add_einsum(statement& s, const subscripts& axes, std::span<const node_id> operands,
                                    const reduction* sum) {
    return einsum_lowering(s, axes, operands, sum).lower();
}

} // namespace fusel::detail
