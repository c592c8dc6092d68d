#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/codegen/value_writer.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace fusel::detail {

/// The program of a routine, whose graph lists its buffers, numbers, settings and at most one function.
struct routine_text : program_text {
    std::vector<std::size_t> settings;
    small_vector<type> buffers;

    /// `names` are those of the buffers and numbers, separated by spaces. The function is called `before`.
    FUSEL_DETAIL_COLD routine_text(const graph& code, variant chosen, const device_traits& traits,
                                   std::string_view names)
        : program_text(traits, chosen) {
        for (const node& n : code.values) {
            if (n.kind == op::constant) settings.push_back(n.slot);
            if (n.kind == op::function) define_operator(*this, n.defined_by<function>(), "before");
            if (n.kind == op::parameter) parameter(n, take_until(names, ' '));
            if (n.kind != op::own && n.kind != op::store) continue;
            data(n, take_until(names, ' '));
            buffers.push_back(n.of);
        }
    }
};

} // namespace fusel::detail
