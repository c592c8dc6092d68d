#pragma once

#include <fusel/linalg/sparse/row_kernel.hpp>

#include <fusel/codegen/program_text.hpp>

#include <algorithm>
#include <string>

namespace fusel::detail {

FUSEL_DETAIL_COLD inline std::string row_program(type of, std::string_view source) {
    const std::string real = type_name(real_part(of));
    const std::string arithmetic =
        concat({"typedef ", type_name(of), " value;\nvalue times(value a, value b) { return ",
                is_complex(of) ? concat({"complex_multiply_", real, "(a, b)"}) : "a * b",
                "; }\nvalue over(value a, value b) { return ",
                is_complex(of) ? concat({"complex_divide_", real, "(a, b)"}) : "a / b", "; }\n"});
    return concat({is_double_precision(of) ? double_pragma : "", "#pragma OPENCL FP_CONTRACT OFF\n",
                   helpers_for(arithmetic), arithmetic, indent(source)});
}

FUSEL_DETAIL_COLD FUSEL_DETAIL_API row_kernel::row_kernel(const context& one_part, type of, std::string_view source,
                                                          const char* name)
    : kernel_(one_part, row_program(of, source), name),
      group_(std::min<std::size_t>(traits_of(one_part).max_group, 64)) {}

} // namespace fusel::detail
