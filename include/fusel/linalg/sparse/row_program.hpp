#pragma once

// What the custom kernels share that write whole rows of a sparse matrix.

#include <fusel/codegen/custom_kernel.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace fusel::detail {

/// The work-group of a kernel that has a work-item for each row.
inline std::size_t group_of_rows(const device_traits& device) { return std::min<std::size_t>(device.max_group, 64); }

/// Defines `value` as the type of the entries, with `times` and `over`. Each operation is rounded by itself, so that
/// what cancels on the host cancels here.
FUSEL_DETAIL_COLD inline void define_entry_arithmetic(program_text& program, type entry) {
    constexpr std::string_view skeleton = R"(
        typedef ${T} value;
        value times(value a, value b) { return ${product}; }
        value over(value a, value b) { return ${quotient}; })";
    const std::string real = type_name(real_part(entry));
    program.forbids_fma = true;
    program.definitions +=
        fill_holes(skeleton, {{"T", program.spell(entry)},
                              {"product", is_complex(entry) ? concat({"complex_multiply_", real, "(a, b)"}) : "a * b"},
                              {"quotient", is_complex(entry) ? concat({"complex_divide_", real, "(a, b)"}) : "a / b"}});
}

} // namespace fusel::detail
