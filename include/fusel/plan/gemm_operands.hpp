#pragma once

// What the graph of a contraction's pass says about its operands: which values are worth tiles, which instruction can
// multiply them, and whether one is the other's transpose.

#include <fusel/codegen/gemm_settings.hpp>
#include <fusel/plan/pass.hpp>

#include <cstddef>

namespace fusel::detail {

/// Finds the operands of reductions: the largest formulas that vary along the terms, and that all rows or all columns
/// share. Whatever is left out is computed for each element, and is as right.
class operand_finder {
public:
    FUSEL_DETAIL_COLD operand_finder(const graph& code, gemm_settings& settings)
        : code_(code), settings_(settings), axes_(code.values.size()) {
        for (std::size_t id = 0; id < axes_.size(); ++id) {
            const node& n = code.values[id];
            for (const value_id input : n.in)
                if (input != no_value) axes_[id] |= axes_[input];
            if (n.kind == op::position) axes_[id] = std::size_t{1} << n.slot;
            if (n.kind == op::counter) axes_[id] = bit_of_loop(n);
            if (n.kind == op::loop) axes_[id] &= ~bit_of_loop(n);
        }
    }

    FUSEL_DETAIL_COLD void add_operands() {
        small_vector<char> is_needed(code_.values.size());
        for (const node& n : code_.values)
            if (n.kind == op::reduce) is_needed[n.in[0]] = 1;
        for (auto id = static_cast<value_id>(code_.values.size()); id-- > 0;) {
            if (is_needed[id] == 0) continue;
            if (is_operand(id) && settings_.operand_count < gemm_settings::most_operands) {
                settings_.operands.at(settings_.operand_count++) = {id, !varies_along(id, settings_.axes.columns)};
                continue;
            }
            for (const value_id input : code_.values[id].in)
                if (input != no_value) is_needed[input] = 1;
        }
    }

private:
    const graph& code_;
    gemm_settings& settings_;
    small_vector<std::size_t> axes_; // for each value, a bit for each axis and each open loop that it varies along

    static std::size_t bit_of_loop(const node& n) { return std::size_t{1} << (max_rank + loop_depth(n.slot)); }

    [[nodiscard]] bool varies_along(value_id id, const axis_group& group) const {
        for (const std::size_t axis : group.all())
            if ((axes_[id] >> axis & 1U) != 0) return true;
        return false;
    }

    [[nodiscard]] bool is_operand(value_id id) const {
        const node& n = code_.values[id];
        const gemm_axes& axes = settings_.axes;
        const bool is_number = n.of != type::index && n.kind != op::argument;
        const bool is_within_loop = axes_[id] >> max_rank != 0;
        const bool is_shared_by_rows = axes.rows.count > 0 && !varies_along(id, axes.rows);
        const bool is_shared = is_shared_by_rows || !varies_along(id, axes.columns);
        return is_number && !is_within_loop && is_shared && varies_along(id, axes.terms);
    }
};

/// A factor in the type that an instruction takes; `no_value` if it cannot have that exactly.
inline value_id operand_of_instruction(const matrix_instruction& instruction, const graph& code, value_id factor) {
    const node& n = code.values[factor];
    if (n.of != instruction.total) return no_value;
    const bool needs_last_step = !instruction.last_step.empty();
    if (needs_last_step) {
        const bool has_last_step = n.kind == op::builtin && n.defined_by<builtin>().name == instruction.last_step;
        if (!has_last_step) return no_value;
    }
    if (instruction.operand == instruction.total) return factor;
    const bool is_widened = n.kind == op::convert || needs_last_step;
    return is_widened && code.values[n.in[0]].of == instruction.operand ? n.in[0] : no_value;
}

/// Tells whether one value is another with two axes exchanged.
class transpose_test {
public:
    transpose_test(const pass& work, const graph& code, std::size_t row_axis, std::size_t column_axis)
        : work_(work), code_(code), row_axis_(row_axis), column_axis_(column_axis) {}

    FUSEL_DETAIL_COLD bool holds(value_id left, value_id right) {
        if (left == no_value || right == no_value) return left == right;
        if (++compared_ > most_compared) return false;
        const node &a = code_.values[left], &b = code_.values[right];
        if (a.kind != b.kind || a.of != b.of || a.definition != b.definition || !have_one_source(a, b)) return false;
        return holds(a.in[0], b.in[0]) && holds(a.in[1], b.in[1]) && holds(a.in[2], b.in[2]);
    }

private:
    static constexpr std::size_t most_compared = 512; // a formula that shares its parts has very many paths

    const pass& work_;
    const graph& code_;
    std::size_t row_axis_, column_axis_;
    std::size_t compared_ = 0;

    [[nodiscard]] bool have_one_source(const node& a, const node& b) const {
        switch (a.kind) {
        case op::position: return b.slot == (a.slot == row_axis_ ? column_axis_ : a.slot);
        case op::load: return work_.accesses[a.slot].data == work_.accesses[b.slot].data;
        case op::parameter: {
            const parameter &x = work_.parameters[a.slot], &y = work_.parameters[b.slot];
            return x.bits == y.bits && x.is_scalar == y.is_scalar && x.by_part == y.by_part;
        }
        default: return a.slot == b.slot;
        }
    }
};

} // namespace fusel::detail
