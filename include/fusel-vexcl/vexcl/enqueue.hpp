#pragma once

#include <vexcl/vector.hpp>

#include <vector>

namespace vex {
namespace detail {

template <class Target> class enqueued {
public:
    enqueued(const std::vector<command_queue>& queues, Target target)
        : context_(fusel_context(queues)), target_(std::move(target)) {}

    template <fusel::detail::assignable_to<Target> E> enqueued& operator=(const E& e) {
        fusel::detail::statement s;
        s.join(&state_of(context_));
        add_store(s, target_, fusel::detail::borrow_tree(e));
        s.run();
        return *this;
    }

#define FUSEL_DETAIL_UPDATE(symbol)                                                                                    \
    template <fusel::operand E> enqueued& operator symbol##=(const E & e) {                                            \
        return *this = target_ symbol e;                                                                               \
    } /* NOLINT(*-macro-parentheses) */
    FUSEL_DETAIL_UPDATE(+)
    FUSEL_DETAIL_UPDATE(-)
    FUSEL_DETAIL_UPDATE(*)
    FUSEL_DETAIL_UPDATE(/)
    FUSEL_DETAIL_UPDATE(%)
    FUSEL_DETAIL_UPDATE(&)
    FUSEL_DETAIL_UPDATE(|)
    FUSEL_DETAIL_UPDATE(^)
    FUSEL_DETAIL_UPDATE(<<)
    FUSEL_DETAIL_UPDATE(>>)
#undef FUSEL_DETAIL_UPDATE

private:
    fusel::context context_;
    Target target_;
};

} // namespace detail

/// `enqueue(q, y) = e` runs on these queues, in order with those of its vectors.
template <fusel::writable_expression Target> auto enqueue(const std::vector<command_queue>& queues, Target&& target) {
    return detail::enqueued(queues, fusel::detail::as_tree(std::forward<Target>(target)));
}

} // namespace vex
