#pragma once

#include <fusel/plan/fusion/coalescing.hpp>
#include <fusel/plan/fusion/dead_writes.hpp>
#include <fusel/plan/fusion/forwarding.hpp>
#include <fusel/plan/fusion/grouping.hpp>
#include <fusel/plan/fusion/statement_log.hpp>
#include <fusel/plan/fusion/statement_sources.hpp>
#include <fusel/plan/make_plan.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace fusel::detail {

/// The plan of some neighbouring statements of a log, from number `first` on. The passes here make fewer and larger
/// statements of them. Those are then planned as any statement is.
///
/// A pass only adds nodes and changes the outputs. `end_pass` then drops the writes that nothing reads any longer.
inline plan plan_window(const statement_log& log, std::size_t first, std::size_t count, const planning_rules& rules,
                        std::span<const array_layout> arrays, planned_devices& devices, std::string* printed_graph) {
    const auto g = std::make_unique<array_graph>();
    const window_graph window{*g, arrays};
    const auto end_pass = [&](std::string_view name) {
        drop_dead_writes(window);
        check_graph(*g, name);
    };

    statement_joiner joiner(window);
    for (std::size_t k = first; k < first + count; ++k) joiner.add(log[k]);
    const statement_sources sources(*g, count);
    end_pass("joining the statements");
    if (g->outputs.empty()) return make_plan(*g, rules, arrays, devices, printed_graph);

    grouping(window, devices, grouping_scope::chains).run();
    end_pass("grouping chains");

    forwarding(window, rules, devices).run();
    end_pass("forwarding");

    coalescing(window).run();
    end_pass("coalescing");

    grouping(window, devices, grouping_scope::all_statements).run();
    end_pass("grouping");

    plan made = make_plan(*g, rules, arrays, devices, printed_graph);
    sources.add_to(made, *g, first);
    return made;
}

} // namespace fusel::detail
