#pragma once

// The rule of a matrix product. It runs in one of four places:
//
// - In the kernel that needs it, which then works on tiles, and computes the rest of its formula on each finished tile.
// - In a kernel of its own.
// - In chunks of its terms, which a reduction then adds up. That is for results with too few tiles to fill the device.
// - In another library.

#include <fusel/plan/axis_reduction.hpp>
#include <fusel/plan/gemm.hpp>
#include <fusel/plan/library_product.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

class matrix_product {
public:
    matrix_product(planner& plans, node_id id)
        : plans_(plans), id_(id), node_(plans.g.nodes[id]), size_(plans.g.shape_of(id)),
          left_(plans.g.shape_of(node_.in[0])), right_(plans.g.shape_of(node_.in[1])),
          rows_(size_.extents[size_.rank - 2]), columns_(size_.extents[size_.rank - 1]),
          terms_(left_.extents[left_.rank - 1]) {}

    /// It joins a plain kernel that reads it at its own positions, or transposed.
    value_id join(recorder& record, const frame& f) const {
        pass& kernel = record.kernel;
        const std::size_t rank = size_.rank, row_axis = rank - 2, column_axis = rank - 1;
        const bool can_have_tiles = record.takes_rows && record.loops == 0 && kernel.family() == pass_family::plain &&
                                    kernel.domain.rank == rank;
        if (!can_have_tiles || chunks() > 1 || suits_library()) return no_value;

        const coordinates own = kernel.pass_coordinates();
        const bool is_straight = f.at[row_axis] == own[row_axis] && f.at[column_axis] == own[column_axis];
        const bool is_transposed = f.at[row_axis] == own[column_axis] && f.at[column_axis] == own[row_axis];
        const bool keeps_stack = rank == 2 || f.at[0] == own[0];
        if (!keeps_stack || (!is_straight && !is_transposed)) return no_value;
        return add_to(record, f, is_transposed);
    }

    void compute() const {
        if (suits_library())
            compute_by_library(plans_, id_);
        else if (chunks() > 1)
            compute_in_chunks();
        else
            compute_whole();
    }

private:
    planner& plans_;
    node_id id_;
    const array_node& node_;
    const shape &size_, &left_, &right_;
    std::size_t rows_, columns_, terms_;

    [[nodiscard]] const device_traits& device() const { return plans_.devices.traits(plans_.devices.lead); }

    /// Into how many chunks the terms are divided, so that there are enough work-items.
    [[nodiscard]] std::size_t chunks() const {
        if (!plans_.has_one_home() || terms_ < 2 * tuning::least_product_chunk) return 1;
        const std::size_t matrices = size_.count() / rows_ / columns_;
        const gemm_settings tile = choose_gemm_tile({rows_, columns_, terms_, matrices}, node_.of, device());
        const std::size_t tiles =
            matrices * divide_up(rows_, tile.tile_rows()) * divide_up(columns_, tile.tile_columns());
        const std::size_t items = tiles * tile.items_down * tile.items_across;

        const std::size_t wanted_per_unit =
            device().gpu_schedule ? tuning::gpu_items_per_unit / 2 : tuning::cpu_chunks_per_unit;
        const std::size_t wanted = device().compute_units * wanted_per_unit;
        if (4 * items > wanted) return 1;
        const std::size_t least_terms =
            std::clamp(16 * std::min(rows_, columns_), tuning::least_product_chunk / 8, tuning::least_product_chunk);
        return std::min(wanted / items, terms_ / least_terms);
    }

    /// A library's kernels index in 32 bits, also in the padded copies that they make.
    static bool fits_library(std::size_t lines, std::size_t length) {
        constexpr std::size_t most_padding = 256;
        return (lines + most_padding) * (length + most_padding) <= INT32_MAX;
    }

    [[nodiscard]] bool factor_fits_library(node_id factor) const {
        const shape& size = plans_.g.shape_of(factor);
        const auto [shorter, longer] = std::minmax(size.extents[0], size.extents[1]);
        if (plans_.g.nodes[factor].kind != array_op::data) return fits_library(shorter, longer);
        const array_layout& data = plans_.arrays[plans_.g.array_of(factor).array];
        return fits_library(shorter, std::max(longer, data.grid.pitch)) && data.size() <= INT32_MAX / 2;
    }

    [[nodiscard]] bool suits_library() const {
        const bool is_offered = plans_.g.attributes<product_attributes>(id_).has_library;
        if (!is_offered || size_.rank != 2 || is_integer(node_.of)) return false;
        if (device().has_ptx) return false; // on NVIDIA's GPUs, fusel's own kernel is the faster
        return chunks() == 1 && factor_fits_library(node_.in[0]) && factor_fits_library(node_.in[1]) &&
               fits_library(rows_, columns_);
    }

    /// Gives the kernel a last axis for the terms. If `is_transposed`, it runs along the result's columns first.
    value_id add_to(recorder& record, const frame& f, bool is_transposed) const {
        pass& kernel = record.kernel;
        record.takes_rows = record.takes_loops = false;
        kernel.schedule = gemm_schedule;
        kernel.domain.add_axis(terms_);

        frame left{f.at, &left_}, right{f.at, &right_};
        left.at[size_.rank - 1] = right.at[size_.rank - 2] = kernel.position(kernel.domain.rank - 1, terms_);
        value_id a = record.value(node_.in[0], left), b = record.value(node_.in[1], right);
        if (is_transposed) std::swap(a, b);
        return kernel.code.add({.kind = op::product, .of = node_.of, .in = {a, b, no_value}});
    }

    void compute_whole() const {
        pass kernel(plans_, size_);
        recorder record(plans_, kernel);
        const frame everywhere = kernel.everywhere();
        const value_id value = add_to(record, everywhere, false);

        const strides layout = strides_of_new_array(size_, node_.of);
        const array_layout& result = plans_.temporary_like(size_, node_.of, static_cast<std::size_t>(layout.steps[0]));
        kernel.write(op::store, {&result, node_.of, kernel.strided(everywhere.at, size_.rank, layout)}, value);
        plan_stores(kernel);
        plans_.keep(id_, result, layout);
    }

    void compute_in_chunks() const {
        shape all = shape::line(chunks());
        for (std::size_t axis = 0; axis < size_.rank; ++axis) all.add_axis(size_.extents[axis]);
        pass kernel(plans_, all);
        kernel.splits_terms = true;
        recorder record(plans_, kernel);
        const frame everywhere = kernel.everywhere();
        frame within_chunk{{}, &size_};
        std::copy_n(everywhere.at.begin() + 1, size_.rank, within_chunk.at.begin());
        const value_id value = add_to(record, within_chunk, false);

        const array_layout& partial = plans_.temporary_on(plans_.devices.lead, size_of(node_.of), all.count());
        kernel.write(op::store, {&partial, node_.of, kernel.strided(everywhere.at, all.rank, dense_strides(all))},
                     value);
        plan_stores(kernel);

        const reduction* sum = plans_.g.attributes<product_attributes>(id_).sum;
        plans_.keep(id_, add_up_rows(plans_, partial, node_.of, size_.count(), node_.of, *sum), dense_strides(size_));
    }
};

inline value_id join_product(recorder& record, node_id id, const frame& f) {
    return matrix_product(record.plans, id).join(record, f);
}

inline void compute_product(planner& plans, node_id id) { matrix_product(plans, id).compute(); }

inline constexpr planning_rule product_rule{.join = join_product, .compute = compute_product};

} // namespace fusel::detail
