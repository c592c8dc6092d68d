#pragma once

#include <fusel/expr/views/permute.hpp>
#include <fusel/plan/scatter.hpp>

namespace fusel::detail {

FUSEL_DETAIL_API void run_scatter_add(statement& s) {
    s.rules.schedule = schedule_scatter;
    s.run();
}

} // namespace fusel::detail
