#pragma once

// Plans a *contraction*: a matrix product, or a reduction in which find_contraction.hpp has seen the same pattern. It
// runs in tiles, in one of three places:
//
// - In the kernel that needs it, which then computes the rest of its formula on each finished tile.
// - In a kernel of its own.
// - In chunks of its terms, which a reduction then merges. That is for results with too few tiles to fill the device.

#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/gemm.hpp>
#include <fusel/plan/store_node.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

namespace fusel::detail {

/// A node that a contraction reads.
struct contracted_source {
    node_id node = no_node;
    const shape* size = nullptr;

    /// For each axis of that shape, the contraction's. Those of its result come first, and then those of its terms.
    /// `no_axis` stands for an index of 0.
    axis_order axes{};
};

struct contraction {
    node_id id = no_node;
    const reduction* kind = nullptr;
    shape terms{};                     ///< the extents that are reduced
    std::size_t rows = 0, columns = 0; ///< a bit for each axis of the result

    /// A product has two factors. Any other contraction has only `left`, which is the formula of its terms.
    contracted_source left{}, right{};

    [[nodiscard]] bool is_product() const { return right.node != no_node; }
};

/// The product of the extents of those axes whose bits are set.
inline std::size_t count_along(const shape& size, std::size_t axes) {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < size.rank; ++axis)
        if ((axes >> axis & 1U) != 0) count *= size.extents[axis];
    return count;
}

class contraction_plan {
public:
    contraction_plan(planner& plans, const contraction& first)
        : plans_(plans), first_(first), size_(plans.g.shape_of(first.id)), of_(plans.g.nodes[first.id].of),
          device_(plans.devices.traits(plans.devices.lead)) {
        std::size_t m = count_along(size_, first.rows), n = count_along(size_, first.columns);
        if (first.rows > first.columns) std::swap(m, n); // as `record_totals` will
        extents_ = {m, n, first.terms.count(), size_.count() / m / n};
    }

    /// The work-items that take one chunk of the terms.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t items() const {
        const gemm_tile tile = first_.is_product() ? choose_gemm_tile(extents_, of_, device_)
                                                   : choose_reduction_tile(extents_, 1, is_complex(of_), device_);
        return extents_.tiles(tile) * tile.group();
    }

    /// Into how many chunks the terms are divided, so that there are enough work-items.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t chunks() const {
        const reduction& kind = *first_.kind;
        const bool can_merge_results = kind.composes && !kind.indexed && !kind.takes_count;
        const bool has_spare_axis = size_.rank + first_.terms.rank < max_rank;
        if (!can_merge_results || !has_spare_axis || !plans_.has_one_home()) return 1;
        const auto small = first_.is_product() ? tile_of_small_product(extents_, of_, device_) : std::nullopt;
        if (small) {
            const std::size_t filling = device_.compute_units / extents_.tiles(*small);
            const std::size_t count = std::clamp<std::size_t>(extents_.terms / tuning::small_product_chunk, 1, filling);
            const std::size_t saved_terms = extents_.terms - extents_.terms / count;
            return saved_terms >= tuning::terms_per_merging ? count : 1;
        }
        if (extents_.terms < 2 * tuning::least_product_chunk) return 1;

        const std::size_t wanted_per_unit =
            device_.gpu_schedule ? tuning::gpu_items_per_unit / 2 : tuning::cpu_chunks_per_unit;
        const std::size_t wanted = device_.compute_units * wanted_per_unit;
        if (4 * items() > wanted) return 1;
        const std::size_t least_terms = std::clamp(16 * std::min(extents_.m, extents_.n),
                                                   tuning::least_product_chunk / 8, tuning::least_product_chunk);
        return std::min(wanted / items(), extents_.terms / least_terms);
    }

    /// It joins a plain kernel that reads each result once, at its own positions in any order.
    FUSEL_DETAIL_COLD value_id join(recorder& record, const frame& f) const {
        const pass& kernel = record.kernel;
        const bool can_have_tiles = record.takes_rows && record.loops == 0 && kernel.family() == pass_family::plain &&
                                    kernel.domain.rank + first_.terms.rank <= max_rank && !kernel.positions().empty();
        if (!can_have_tiles || chunks() > 1 || is_reduced_too()) return no_value;
        const std::size_t all_axes = ~std::size_t{0}, followed = axes_in_pass(record.kernel, f, all_axes);
        if (followed == all_axes || count_along(kernel.domain, ~followed) > 1) return no_value;
        return record_totals(record, f, {&first_, 1})[0];
    }

    /// Stores some contractions that differ only in their formulas and kinds, in one pass.
    FUSEL_DETAIL_COLD void compute(std::span<const contraction> all) const {
        if (chunks() > 1)
            compute_in_chunks(all);
        else
            compute_whole(all);
    }

private:
    planner& plans_;
    const contraction& first_;
    const shape& size_;
    type of_;
    const device_traits& device_;
    product_size extents_{};

    /// Whether a reduction along an axis needs the results as well, as that of a softmax does. Tiles cannot reduce
    /// their rows, so joining would compute the contraction twice.
    [[nodiscard]] FUSEL_DETAIL_COLD bool is_reduced_too() const {
        if (plans_.facts[first_.id].paths < 2 || plans_.facts[first_.id].is_chosen) return false;
        small_vector<char> depends(plans_.g.nodes.size());
        depends[first_.id] = 1;
        for (const node_id id : plans_.needed()) {
            const array_node& n = plans_.g.nodes[id];
            bool reads_it = false;
            for (const node_id input : n.in) reads_it = reads_it || (input != no_node && depends[input] != 0);
            if (reads_it && n.kind == array_op::axis_reduce) return true;
            if (reads_it && !plans_.facts[id].is_chosen) depends[id] = 1;
        }
        return false;
    }

    /// Maps some axes of the result to the axes of the pass that they run along. Both are sets of bits. It fails, and
    /// sets all bits, if one of them runs along no axis of the pass, or two along the same.
    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t axes_in_pass(pass& kernel, const frame& f,
                                                             std::size_t of_result) const {
        const coordinates own = kernel.pass_coordinates();
        std::size_t found = 0;
        for (std::size_t k = 0; k < size_.rank; ++k) {
            if ((of_result >> k & 1U) == 0 || size_.extents[k] == 1) continue;
            std::size_t axis = 0;
            while (axis < kernel.domain.rank && own[axis] != f.at[k]) ++axis;
            if (axis == kernel.domain.rank || (found >> axis & 1U) != 0) return ~std::size_t{0};
            found |= std::size_t{1} << axis;
        }
        return found;
    }

    [[nodiscard]] static frame frame_of(pass& kernel, const contracted_source& source, const coordinates& at) {
        frame within{{}, source.size};
        for (std::size_t k = 0; k < source.size->rank; ++k)
            within.at[k] = source.axes[k] == no_axis ? kernel.fixed(0) : at[source.axes[k]];
        return within;
    }

    /// Gives the kernel last axes for the terms, and returns the total of each contraction.
    FUSEL_DETAIL_COLD small_vector<value_id> record_totals(recorder& record, const frame& f,
                                                           std::span<const contraction> all) const {
        pass& kernel = record.kernel;
        kernel.schedule = gemm_schedule;
        kernel.contracted = {axes_in_pass(kernel, f, first_.rows), axes_in_pass(kernel, f, first_.columns),
                             first_.terms.rank};

        // A store's neighbours in memory lie along the pass's later axes, and the kernel stores packs along the
        // columns. So the side that has the later axes serves as the columns.
        const bool is_transposed = kernel.contracted.rows > kernel.contracted.columns;
        if (is_transposed) std::swap(kernel.contracted.rows, kernel.contracted.columns);

        coordinates at = f.at;
        for (std::size_t k = 0; k < first_.terms.rank; ++k) {
            at[size_.rank + k] = kernel.position(kernel.domain.rank, first_.terms.extents[k]);
            kernel.domain.add_axis(first_.terms.extents[k]);
        }

        record.takes_rows = false;
        record.takes_loops = !first_.is_product();
        small_vector<value_id> totals;
        for (const contraction& each : all) {
            const frame left = frame_of(kernel, each.left, at);
            if (each.is_product()) {
                value_id a = record.value(each.left.node, left);
                value_id b = record.value(each.right.node, frame_of(kernel, each.right, at));
                if (is_transposed) std::swap(a, b);
                totals.push_back(kernel.code.add({.kind = op::product, .of = of_, .in = {a, b, no_value}}));
            } else {
                totals.push_back(kernel.code.add(record.reduction_of(each.id, each.left.node, left, extents_.terms)));
            }
        }
        record.takes_loops = false;
        return totals;
    }

    FUSEL_DETAIL_COLD void compute_whole(std::span<const contraction> all) const {
        pass kernel(plans_, size_);
        recorder record(plans_, kernel);
        const frame everywhere = kernel.everywhere();
        const small_vector<value_id> totals = record_totals(record, everywhere, all);

        for (std::size_t k = 0; k < all.size(); ++k) {
            const type of = plans_.g.nodes[all[k].id].of;
            const strides layout = strides_of_new_array(size_, of);
            const array_layout& result = plans_.temporary_like(size_, of, static_cast<std::size_t>(layout.steps[0]));
            kernel.write(op::store, {&result, of, kernel.strided(everywhere.at, size_.rank, layout)}, totals[k]);
            plans_.keep(all[k].id, result, layout);
        }
        plan_stores(kernel);
    }

    FUSEL_DETAIL_COLD void compute_in_chunks(std::span<const contraction> all) const {
        shape chunked = shape::line(chunks());
        for (std::size_t axis = 0; axis < size_.rank; ++axis) chunked.add_axis(size_.extents[axis]);
        pass kernel(plans_, chunked);
        kernel.splits_terms = true;
        recorder record(plans_, kernel);
        const frame everywhere = kernel.everywhere();
        frame within_chunk{{}, &size_};
        std::copy_n(everywhere.at.begin() + 1, size_.rank, within_chunk.at.begin());
        const small_vector<value_id> totals = record_totals(record, within_chunk, all);

        const map_id index = kernel.strided(everywhere.at, chunked.rank, dense_strides(chunked));
        small_vector<const array_layout*> partials;
        for (std::size_t k = 0; k < all.size(); ++k) {
            const type of = plans_.g.nodes[all[k].id].of;
            partials.push_back(&plans_.temporary_on(plans_.devices.lead, size_of(of), chunked.count()));
            kernel.write(op::store, {partials.back(), of, index}, totals[k]);
        }
        plan_stores(kernel);

        for (std::size_t k = 0; k < all.size(); ++k) {
            const type of = plans_.g.nodes[all[k].id].of;
            plans_.keep(all[k].id, add_up_rows(plans_, *partials[k], of, size_.count(), of, *all[k].kind),
                        dense_strides(size_));
        }
    }
};

} // namespace fusel::detail
