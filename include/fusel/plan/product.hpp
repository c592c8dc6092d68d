#pragma once

// The rule of a matrix product. It is a contraction whose axes are known, unless another library computes it.

#include <fusel/plan/contraction.hpp>
#include <fusel/plan/library_product.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace fusel::detail {

inline contraction contraction_of_product(const array_graph& g, node_id id) {
    const std::array<node_id, 3>& factors = g.nodes[id].in;
    const std::size_t rank = g.shape_of(id).rank, row = rank - 2, column = rank - 1, term = rank;
    contraction product{.id = id,
                        .kind = g.attributes<product_attributes>(id).sum,
                        .terms = shape::line(g.shape_of(factors[0]).extents[column]),
                        .rows = std::size_t{1} << row,
                        .columns = std::size_t{1} << column,
                        .left = {factors[0], &g.shape_of(factors[0]), same_order},
                        .right = {factors[1], &g.shape_of(factors[1]), same_order}};
    product.left.axes[column] = product.right.axes[row] = term;
    return product;
}

/// A library's kernels index in 32 bits, also in the padded copies that they make.
inline bool fits_library(std::size_t lines, std::size_t length) {
    constexpr std::size_t most_padding = 256;
    return (lines + most_padding) * (length + most_padding) <= INT32_MAX;
}

inline bool factor_fits_library(const planner& plans, node_id factor) {
    const shape& size = plans.g.shape_of(factor);
    const auto [shorter, longer] = std::minmax(size.extents[0], size.extents[1]);
    if (plans.g.nodes[factor].kind != array_op::data) return fits_library(shorter, longer);
    const array_layout& data = plans.arrays[plans.g.array_of(factor).array];
    return fits_library(shorter, std::max(longer, data.grid.pitch)) && data.size() <= INT32_MAX / 2;
}

inline bool suits_library(planner& plans, const contraction& product) {
    const shape& size = plans.g.shape_of(product.id);
    const bool is_offered = plans.g.attributes<product_attributes>(product.id).has_library;
    if (!is_offered || size.rank != 2 || is_integer(plans.g.nodes[product.id].of)) return false;
    if (plans.devices.traits(plans.devices.lead).has_ptx) return false; // there, fusel's own kernel is the faster
    return contraction_plan(plans, product).chunks() == 1 && factor_fits_library(plans, product.left.node) &&
           factor_fits_library(plans, product.right.node) && fits_library(size.extents[0], size.extents[1]);
}

inline value_id join_product(recorder& record, node_id id, const frame& f) {
    const contraction product = contraction_of_product(record.g, id);
    if (suits_library(record.plans, product)) return no_value;
    return contraction_plan(record.plans, product).join(record, f);
}

inline void compute_product(planner& plans, node_id id) {
    const contraction product = contraction_of_product(plans.g, id);
    if (suits_library(plans, product))
        compute_by_library(plans, id);
    else
        contraction_plan(plans, product).compute({&product, 1});
}

inline constexpr planning_rule product_rule{.join = join_product, .compute = compute_product};

} // namespace fusel::detail
