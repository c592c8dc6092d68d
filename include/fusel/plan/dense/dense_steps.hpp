#pragma once

// The steps that all dense factorisations are made of: scratch blocks, copies and products, on one part.
//
// These steps work in place, on blocks of one buffer, and nothing checks them for overlaps. A target must not overlap
// what the same step reads.

#include <fusel/codegen/dense/block_kernels.hpp>
#include <fusel/graph/axis_plan.hpp>
#include <fusel/plan/custom_launch.hpp>
#include <fusel/plan/gemm.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

/// The elements from one row to the next. Factorisations walk down columns, which a large power of two would put into
/// one set of a cache. Integers are statuses and permutations, which are not padded.
inline std::size_t dense_pitch(std::size_t columns, type of) {
    constexpr std::size_t conflicting_bytes = 1024, cache_line_bytes = 128;
    if (is_integer(of)) return std::max<std::size_t>(columns, 1);
    const std::size_t pitch = pitch_for(columns, size_of(of));
    return pitch * size_of(of) % conflicting_bytes == 0 ? pitch + cache_line_bytes / size_of(of) : pitch;
}

inline constexpr builtin conjugate_factor =
    named("conj", {"x", operand_rule::common, result_rule::same, "${a}", "${a}", "(${T})(${a}.x, -${a}.y)"});
inline constexpr builtin subtract_product =
    named("subtract", {"xx", operand_rule::common, result_rule::same, "", "${a} - ${b}", "${a} - ${b}"});

/// Adds launches to one part's plan, for matrices with elements of the type `of`. It computes nothing itself.
class dense_steps {
public:
    const type of;
    const device_traits& device;

    dense_steps(plan_builder& builder, std::size_t part, type element)
        : of(element), device(builder.devices.traits(part)), builder_(builder), part_(part) {}

    /// Whether the steps may be chosen to suit the device. In the reproducible mode, all devices must round alike.
    [[nodiscard]] bool is_tuned() const { return !builder_.devices.reproducible; }
    [[nodiscard]] bool is_tuned_for_gpu() const { return is_tuned() && largest_group() >= 2 * panel_width; }

    [[nodiscard]] std::size_t largest_group() const { return group_size(device, 0); }

    /// For a kernel that has use for so many work-items in a group.
    [[nodiscard]] dense_settings settings(std::size_t useful_items) const {
        return {of, std::min(std::bit_ceil(useful_items), largest_group())};
    }

    /// For a kernel whose group goes through all of a panel of this many rows or columns. There are only two sizes, so
    /// that few kernels are built.
    [[nodiscard]] dense_settings settings_for_panel(std::size_t length) const {
        return settings(length <= panel_width ? panel_width : tuning::gpu_group);
    }

    /// For a kernel whose work-items need no others. Small groups spread few work-items over many compute units.
    [[nodiscard]] dense_settings settings_for_items() const { return settings(2 * panel_width); }

    template <custom_kernel Kernel> void launch(std::size_t groups, const Kernel& kernel) const {
        launch_custom(builder_, part_, groups, kernel);
    }

    template <custom_kernel Kernel> void launch_items(const Kernel& kernel) const {
        if (kernel.items() > 0) launch(divide_up(kernel.items(), settings_for_items().group), kernel);
    }

    /// Uninitialised matrices.
    [[nodiscard]] matrix_block scratch(std::size_t count, std::size_t rows, std::size_t columns, type element) const {
        const std::size_t pitch = dense_pitch(columns, element);
        // The pool keeps exact sizes, so there should be few.
        const std::size_t elements = scratch_size(count * rows * pitch);
        return {
            &builder_.temporary_on(part_, size_of(element), elements), 0, count, rows, columns, rows * pitch, pitch};
    }

    [[nodiscard]] matrix_block scratch(std::size_t count, std::size_t rows, std::size_t columns) const {
        return scratch(count, rows, columns, of);
    }

    [[nodiscard]] FUSEL_DETAIL_COLD matrix_block zeros(std::size_t count, std::size_t rows, std::size_t columns) const {
        const matrix_block made = scratch(count, rows, columns);
        set_zero(made);
        return made;
    }

    /// Whether so many groups for each of `count` matrices are sure to run at once, so that they can wait for each
    /// other. Half of the compute units leaves room for the launches of other queues.
    [[nodiscard]] bool can_cooperate(std::size_t count, std::size_t groups) const {
        return device.has_grid_barrier && count * groups <= std::min(device.compute_units / 2, largest_group());
    }

    /// A row of zeros of the type `int` for each of `count` matrices.
    [[nodiscard]] matrix_block new_counters(std::size_t count, std::size_t length) const {
        const matrix_block counters = scratch(count, 1, length, type::i32);
        builder_.fill_with_zeros(*counters.data);
        return counters;
    }

    /// The memory through which groups cooperate. There are two sets of messages, for odd and even turns.
    [[nodiscard]] group_team new_team(std::size_t count, std::size_t slots, std::size_t length) const {
        return {scratch(count, 2 * slots, length), new_counters(count, 1)};
    }

    void copy(const matrix_block& target, const matrix_block& source) const { add_up({{}, target, source}); }
    void set_zero(const matrix_block& target) const { add_up({{}, target}); }
    void set_identity(const matrix_block& target) const {
        add_up({.settings = {}, .target = target, .adds_identity = true});
    }
    void copy_upper_triangle(const matrix_block& target, const matrix_block& source) const {
        add_up({.settings = {}, .target = target, .source = source, .keeps_upper = true});
    }

    /// `target = left * right`
    void multiply(const matrix_block& target, const matrix_block& left, const matrix_block& right) const {
        add_product({{}, target, left, right, false});
    }

    /// `target -= left * right`
    void subtract(const matrix_block& target, const matrix_block& left, const matrix_block& right) const {
        add_product({{}, target, left, right, true});
    }

private:
    plan_builder& builder_;
    std::size_t part_;

    [[nodiscard]] std::size_t lanes_for(const matrix_block& target) const {
        return device.gpu_schedule ? target.columns : 1;
    }

    FUSEL_DETAIL_COLD void add_up(block_sum_kernel kernel) const {
        if (kernel.target.empty()) return;
        kernel.settings = settings_for_items();
        kernel.lanes = lanes_for(kernel.target);
        launch_items(kernel);
    }

    /// The tiled product has a kernel for each shape of tile, and a small or thin product would not repay building it.
    [[nodiscard]] bool repays_tiles(const plain_product_kernel& product) const {
        constexpr std::size_t least_side = 8, least_work = std::size_t{1} << 18U;
        const matrix_block& target = product.target;
        const std::size_t terms = product.left.columns;
        const std::size_t side = std::min({target.rows, target.columns, terms});
        if (!is_tuned() || side < least_side) return false;
        return side >= panel_width || target.count * target.panes * target.rows * target.columns * terms >= least_work;
    }

    /// Into how many chunks to divide the terms, where the target alone would leave most of a GPU idle.
    [[nodiscard]] std::size_t chunks_for(const plain_product_kernel& product) const {
        constexpr std::size_t elements_per_unit = 4096, least_terms = 128;
        const matrix_block& target = product.target;
        const bool has_stacked_panes = target.panes == 1 || target.pane_step == target.rows * target.row_step;
        if (!device.gpu_schedule || product.subtracts || !has_stacked_panes) return 1;
        const std::size_t elements = target.count * target.panes * target.rows * target.columns;
        return std::min(2 * device.compute_units * elements_per_unit / elements, product.left.columns / least_terms);
    }

    FUSEL_DETAIL_COLD void add_product(plain_product_kernel product) const {
        const matrix_block target = product.target;
        if (target.empty()) return;
        if (!repays_tiles(product)) {
            product.settings = settings_for_items();
            product.lanes = lanes_for(target);
            launch_items(product);
            return;
        }
        const std::size_t chunks = chunks_for(product), rows = target.panes * target.rows;
        if (chunks < 2) {
            add_tiled_product(product, 1, 0);
            return;
        }
        const matrix_block partial = scratch(target.count, chunks * rows, target.columns);
        product.target = partial.row_range(0, target.rows).repeated(target.panes, target.rows, 0);
        add_tiled_product(product, chunks, rows * partial.row_step);
        add_up({{}, target.row_range(0, rows), partial.row_range(0, rows).repeated(chunks, rows, 0)});
    }

    /// The axes of a product's pass. Those that it lacks are `no_axis`.
    struct product_axes {
        std::size_t chunk = no_axis, stack = no_axis, pane = no_axis, row = 0, column = 0, term = 0;
    };

    /// The index of a block's element in a product's pass, where `down` and `across` are the block's own two axes.
    FUSEL_DETAIL_COLD map_id index_in(pass& kernel, const product_axes& axes, const matrix_block& block,
                                      std::size_t down, std::size_t across, std::size_t chunk_step = 0) const {
        coordinates at{};
        strides layout{static_cast<std::int64_t>(block.data->offsets[part_] + block.offset)};
        std::size_t rank = 0;
        const auto add_axis = [&](std::size_t axis, std::size_t step) {
            if (axis == no_axis) return;
            at[rank] = kernel.position(axis, kernel.domain.extents[axis]);
            layout.steps[rank++] = static_cast<std::int64_t>(step);
        };
        if (chunk_step > 0) add_axis(axes.chunk, chunk_step);
        add_axis(axes.stack, block.stack_step);
        add_axis(axes.pane, block.pane_step);
        add_axis(down, block.row_step);
        add_axis(across, block.column_step);
        return kernel.strided(at, rank, layout);
    }

    FUSEL_DETAIL_COLD void add_tiled_product(const plain_product_kernel& product, std::size_t chunks,
                                             std::size_t chunk_step) const {
        const matrix_block& target = product.target;
        shape size;
        const auto new_axis = [&](std::size_t extent) {
            size.add_axis(extent);
            return size.rank - 1;
        };
        product_axes axes;
        if (chunks > 1) axes.chunk = new_axis(chunks);
        if (target.count > 1) axes.stack = new_axis(target.count);
        if (target.panes > 1) axes.pane = new_axis(target.panes);
        axes.row = new_axis(target.rows);
        axes.column = new_axis(target.columns);
        axes.term = size.rank;

        pass kernel(builder_, size);
        kernel.schedule = gemm_schedule;
        kernel.splits_terms = chunks > 1;
        kernel.domain.add_axis(product.left.columns);
        const auto load = [&](const matrix_block& block, std::size_t down, std::size_t across) {
            const value_id value = kernel.read(op::load, *block.data, of, index_in(kernel, axes, block, down, across));
            if (!block.is_conjugated || !is_complex(of)) return value;
            return kernel.code.apply(*interned<conjugate_factor>(), of, value);
        };
        const value_id left = load(product.left, axes.row, axes.term);
        const value_id right = load(product.right, axes.term, axes.column);
        value_id value = kernel.code.add({.kind = op::product, .of = of, .in = {left, right, no_value}});
        if (product.subtracts)
            value = kernel.code.apply(*interned<subtract_product>(), of, load(target, axes.row, axes.column), value);
        kernel.write(op::store, {target.data, of, index_in(kernel, axes, target, axes.row, axes.column, chunk_step)},
                     value);

        division on_own_part(kernel, part_, {});
        kernel.schedule.launch(kernel, on_own_part);
    }
};

/// How many of `width` columns a recursive factorisation takes first, in a matrix of this order. That is half of them,
/// rounded up to whole panels. But it is no more than the product that updates the other columns needs to run well,
/// since the triangular solve before that product is slower than it, and grows with this width.
inline std::size_t first_share(const dense_steps& steps, std::size_t width, std::size_t order) {
    constexpr std::size_t widest_on_gpu = 512, widest_on_cpu = 256;
    const std::size_t half = divide_up(width / 2, panel_width) * panel_width;
    if (!steps.is_tuned_for_gpu()) return std::min(half, widest_on_cpu);
    return std::min(half, std::clamp<std::size_t>(std::bit_floor(order / 16), panel_width, widest_on_gpu));
}

/// Up to this order, a CPU factors a whole matrix in one kernel. It fits a cache, and needs no products built.
inline constexpr std::size_t largest_unblocked_order = 320;

/// Whether a matrix is factored, or a triangle solved, by one launch of a kernel that works in memory.
inline bool is_unblocked(const dense_steps& steps, std::size_t order) {
    if (!steps.is_tuned()) return true;
    return order <= (steps.is_tuned_for_gpu() ? 0 : largest_unblocked_order);
}

} // namespace fusel::detail
