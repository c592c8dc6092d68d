#pragma once

// The launches of a contraction's pass, which has an `op::product`, or some `op::reduce` along its terms.
// codegen/gemm_settings.hpp explains the words.

#include <fusel/codegen/gemm_products.hpp>
#include <fusel/codegen/gemm_reductions.hpp>
#include <fusel/plan/gemm_operands.hpp>
#include <fusel/plan/gemm_tile.hpp>
#include <fusel/plan/launch.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

namespace fusel::detail {

/// A pass that names no roles is a plain product, whose last three axes are the rows, the columns and the terms.
inline gemm_axes roles_of_axes(const pass& work) {
    const std::size_t rank = work.domain.rank;
    contracted_axes roles = work.contracted;
    if (roles.terms == 0) roles = {std::size_t{1} << (rank - 3), std::size_t{1} << (rank - 2), 1};
    gemm_axes axes;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (axis + roles.terms >= rank)
            axes.terms.add(axis);
        else if ((roles.rows >> axis & 1U) != 0)
            axes.rows.add(axis);
        else if ((roles.columns >> axis & 1U) != 0)
            axes.columns.add(axis);
        else
            axes.batch.add(axis);
    }
    return axes;
}

/// Chooses the kernel and the grid of one launch range.
class gemm_launch {
public:
    FUSEL_DETAIL_COLD gemm_launch(const pass& work, launch_range& range)
        : work_(work), range_(range), device_(work.traits(range.part)), code_(simplify(work.code)),
          extents_(shape_of_range(work, range)), form_(variant_for(work, range)), product_(find_product(code_)) {
        settings_.axes = roles_of_axes(work);
        settings_.splits_terms = work.splits_terms;
        const gemm_axes& axes = settings_.axes;
        size_ = {axes.rows.positions_in(extents_), axes.columns.positions_in(extents_),
                 axes.terms.positions_in(extents_), axes.batch.positions_in(extents_)};

        form_.index_32 = form_.index_32 && size_.terms <= index_32_limit;
        form_.transposed = form_.aligned = {};
        for (std::size_t slot = 0; slot < work.accesses.size(); ++slot)
            if (has_aligned_packs(slot)) form_.aligned.add(slot);
    }

    FUSEL_DETAIL_COLD void prepare_kernel() {
        prepare(work_, range_, form_, product_ != no_value ? choose_for_product() : choose_for_reductions());

        const gemm_tile& tile = settings_.tile;
        range_.grid.groups = size_.tiles(tile);
        range_.grid.set(launch_number::rows, divide_up(size_.m, tile.tile_rows()));
        range_.grid.set(launch_number::columns, divide_up(size_.n, tile.tile_columns()));
        range_.grid.set(launch_number::chunk_length,
                        divide_up(divide_up(size_.terms, chunks()), tile.depth) * tile.depth);
        range_.grid.bytes = moved_bytes();
    }

private:
    /// For each axis, how far apart its neighbours lie in memory.
    using distances = std::array<std::int64_t, max_rank>;

    const pass& work_;
    launch_range& range_;
    const device_traits& device_;
    const graph code_;
    shape extents_;
    variant form_;
    value_id product_;
    product_size size_{};
    gemm_settings settings_;

    std::span<gemm_operand> operands() { return {settings_.operands.data(), settings_.operand_count}; }
    [[nodiscard]] type type_of(const gemm_operand& operand) const { return code_.values[operand.value].of; }

    [[nodiscard]] std::size_t chunks() const { return work_.splits_terms ? extents_.extents[0] : 1; }

    /// Each tile reads its own lines of each operand, and writes its results.
    [[nodiscard]] std::size_t moved_bytes() {
        std::size_t per_term = 0, per_result = 0;
        for (const gemm_operand& operand : operands())
            per_term += settings_.tile_lines_of(operand) * size_of(type_of(operand));
        for (const node& output : code_.outputs) per_result += size_of(output.of);
        return size_.tiles(settings_.tile) * (size_.terms / chunks()) * per_term +
               size_.batch * size_.m * size_.n * per_result;
    }

    /// Each access has its packs along its own axis. One that two operands, or the stores, share may have several.
    [[nodiscard]] bool has_aligned_packs(std::size_t slot) const {
        const access& used = work_.accesses[slot];
        if (used.map == no_map || !work_.maps[used.map].linear) return false;
        for (std::size_t axis = 0; axis < extents_.rank; ++axis)
            if (work_.maps[used.map].interior.steps[axis] == 1 && !is_aligned(work_, range_, slot, axis)) return false;
        return true;
    }

    /// The distances in the largest array that a value loads. An axis along which that array does not vary counts as
    /// the farthest.
    [[nodiscard]] FUSEL_DETAIL_COLD distances distances_in(value_id value) const {
        const small_vector<char> needed = needed_for(code_, value);
        const access* largest = nullptr;
        for (std::size_t id = 0; id < needed.size(); ++id) {
            if (needed[id] == 0 || code_.values[id].kind != op::load) continue;
            const access& load = work_.accesses[code_.values[id].slot];
            if (load.map != no_map && (largest == nullptr || load.data->bytes() > largest->data->bytes()))
                largest = &load;
        }
        distances apart{};
        for (std::size_t axis = 0; axis < max_rank; ++axis) {
            const std::int64_t step = largest != nullptr ? work_.maps[largest->map].interior.steps[axis] : 0;
            apart[axis] = step != 0 && extents_.extents[axis] > 1 ? std::abs(step) : far_index;
        }
        return apart;
    }

    /// The last axis of a group is its fastest. Of two axes with equally near neighbours, the longer is the better.
    [[nodiscard]] bool is_better_as_last(const distances& apart, std::size_t axis, std::size_t other) const {
        if (apart[axis] != apart[other]) return apart[axis] < apart[other];
        return apart[axis] != far_index && extents_.extents[axis] > extents_.extents[other];
    }

    [[nodiscard]] FUSEL_DETAIL_COLD axis_group in_memory_order(axis_group group, const distances& apart) const {
        for (std::size_t j = 1; j < group.count; ++j)
            for (std::size_t k = j; k > 0 && is_better_as_last(apart, group.axes[k - 1], group.axes[k]); --k)
                std::swap(group.axes[k - 1], group.axes[k]);
        return group;
    }

    /// Finds which way each operand runs through memory. A product may take the axes of that role in the same order.
    FUSEL_DETAIL_COLD void orient_operands() {
        gemm_axes& axes = settings_.axes;
        bool has_ordered_terms = false;
        for (gemm_operand& operand : operands()) {
            const distances apart = distances_in(operand.value);
            axis_group& own_lines = operand.is_left ? axes.rows : axes.columns;
            const axis_group lines = in_memory_order(own_lines, apart), terms = in_memory_order(axes.terms, apart);
            operand.along_terms = lines.count == 0 || !is_better_as_last(apart, lines.fastest(), terms.fastest());
            if (product_ == no_value) continue;
            if (!operand.along_terms) {
                own_lines = lines;
            } else if (!has_ordered_terms) { // the factors share their terms, so the first decides
                axes.terms = terms;
                has_ordered_terms = true;
            }
        }
    }

    /// The longest pack of up to `most` elements that never runs from one axis of a group into another.
    [[nodiscard]] std::size_t pack_along(const axis_group& group, std::size_t most) const {
        return group.count < 2 ? most : std::gcd(most, extents_.extents[group.fastest()]);
    }

    [[nodiscard]] std::size_t pack_of(const gemm_operand& operand, std::size_t most) const {
        return pack_along(operand.along_terms ? settings_.axes.terms : settings_.lines_of(operand), most);
    }

    /// Gives the operands and the stores the packs that the tile allows.
    FUSEL_DETAIL_COLD void fit_packs(std::size_t store_width) {
        for (gemm_operand& operand : operands()) {
            const type of = type_of(operand);
            const std::size_t run = operand.along_terms ? settings_.tile.depth : settings_.tile_lines_of(operand);
            const std::size_t widest =
                settings_.instruction != no_instruction ? tuning::gpu_pack_bytes / size_of(of) : settings_.tile.width;
            operand.pack = is_complex(of) ? 1 : pack_of(operand, std::gcd(widest, run));
        }
        settings_.stores_packs = pack_along(settings_.axes.columns, store_width) == store_width;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD std::size_t nearest_terms_of_right() const {
        return in_memory_order(settings_.axes.terms, distances_in(settings_.operands[1].value)).fastest();
    }

    /// Whether the factors have their neighbours along different axes of the terms.
    [[nodiscard]] bool have_crossing_terms() const {
        const bool run_along_terms = settings_.operands[0].along_terms && settings_.operands[1].along_terms;
        return device_.gpu_schedule && run_along_terms && nearest_terms_of_right() != settings_.axes.terms.fastest();
    }

    /// Counts those two axes in blocks, so that both factors are loaded in packs.
    FUSEL_DETAIL_COLD void block_terms() {
        axis_group& terms = settings_.axes.terms;
        gemm_operand &left = settings_.operands[0], &right = settings_.operands[1];
        const std::size_t of_right = nearest_terms_of_right();
        std::size_t side = std::gcd(std::gcd(left.pack, right.pack), extents_.extents[of_right]);
        while (side * side > settings_.tile.depth) side /= 2;
        if (side == 1) return;
        std::swap(*std::find(terms.axes.begin(), terms.axes.end(), of_right), terms.axes[terms.count - 2]);
        terms.block = left.pack = right.pack = side;
        right.is_across_blocks = true;
    }

    [[nodiscard]] FUSEL_DETAIL_COLD bool is_symmetric() const {
        const gemm_axes& axes = settings_.axes;
        const bool is_square = axes.rows.count == 1 && axes.columns.count == 1 && size_.m == size_.n;
        if (!is_square || size_.terms < tuning::least_symmetric_terms) return false;
        const bool starts_at_corner =
            range_.positions.begin == 0 || (axes.rows.axes[0] != 0 && axes.columns.axes[0] != 0);
        const node& product = code_.values[product_];
        return starts_at_corner && size_.m > settings_.tile.tile_rows() &&
               transpose_test(work_, code_, axes.rows.axes[0], axes.columns.axes[0])
                   .holds(product.in[0], product.in[1]);
    }

    /// Changes the settings to use this row of `matrix_instructions`, if it can multiply the factors.
    FUSEL_DETAIL_COLD bool try_instruction(std::size_t row) {
        const matrix_instruction& instruction = matrix_instructions.at(row);
        if (!can_run(instruction, device_) || size_.terms < instruction.terms) return false;
        gemm_settings tried = settings_;
        tried.instruction = row;
        for (gemm_operand& factor : std::span(tried.operands).first(2)) {
            factor.value = operand_of_instruction(instruction, code_, factor.value);
            if (factor.value == no_value) return false;
        }
        if (!fit_matrix_unit_tile(tried, size_, device_)) return false;
        settings_ = tried;
        return true;
    }

    FUSEL_DETAIL_COLD bool try_matrix_units() {
        if (std::min(size_.m, size_.n) < tuning::least_matrix_unit_side) return false;
        for (std::size_t row = 0; row < matrix_instructions.size(); ++row)
            if (try_instruction(row)) return true;
        return false;
    }

    /// The tuned tiles are too shallow for blocks of terms, or leave too few registers for their indices.
    [[nodiscard]] FUSEL_DETAIL_COLD gemm_tile tile_for_plain_arithmetic(type of) const {
        if (size_of(of) == sizeof(float) && !have_crossing_terms())
            if (const std::optional<gemm_tile> tuned = tuned_tile_of_words(size_, device_)) return *tuned;
        return choose_gemm_tile(size_, of, device_);
    }

    FUSEL_DETAIL_COLD kernel_recipe choose_for_product() {
        const node& product = code_.values[product_];
        settings_.operand_count = 2;
        settings_.operands = {{{product.in[0], true}, {product.in[1], false}}};
        orient_operands();

        const product_size of_chunk{size_.m, size_.n, size_.terms / chunks(), size_.batch};
        const std::optional<gemm_tile> small = tile_of_small_product(of_chunk, product.of, device_);
        const bool has_matrix_units = !small && try_matrix_units();
        if (!has_matrix_units) settings_.tile = small ? *small : tile_for_plain_arithmetic(product.of);
        fit_packs(has_matrix_units ? tuning::gpu_pack_bytes / size_of(product.of) : settings_.tile.width);
        if (have_crossing_terms()) block_terms();
        settings_.is_symmetric = is_symmetric();
        return has_matrix_units ? recipe_of<generate_matrix_unit_gemm>(settings_) : recipe_of<generate_gemm>(settings_);
    }

    FUSEL_DETAIL_COLD bool operands_fit() {
        std::size_t bytes = 0;
        for (const gemm_operand& operand : operands()) bytes += local_bytes_of(settings_, operand, type_of(operand));
        const bool fits_registers = bytes <= tuning::product_bytes * settings_.tile.group();
        return fits_registers && bytes + spare_local_bytes <= device_.local_bytes;
    }

    FUSEL_DETAIL_COLD kernel_recipe choose_for_reductions() {
        std::size_t count = 0;
        bool has_complex_total = false;
        for (const node& n : code_.values) {
            if (n.kind != op::reduce) continue;
            ++count;
            has_complex_total = has_complex_total || is_complex(n.of);
        }
        settings_.tile = choose_reduction_tile(size_, count, has_complex_total, device_);
        operand_finder(code_, settings_).add_operands();
        orient_operands();
        while (settings_.tile.depth > 1 && !operands_fit()) settings_.tile.depth /= 2;
        while (!operands_fit()) settings_.operands.at(--settings_.operand_count) = {};
        fit_packs(settings_.tile.width);
        return recipe_of<generate_tiled_reductions>(settings_);
    }
};

inline void schedule_gemm(pass& work, division& divided) {
    for (launch_range& range : divided.ranges) gemm_launch(work, range).prepare_kernel();
    launch_all(work, divided);
}

inline constexpr pass_schedule gemm_schedule{pass_family::gemm, schedule_gemm};

} // namespace fusel::detail
