#pragma once

// While a plan is put together, each temporary has a number of its own. This gives the temporaries their buffers, as a
// compiler gives registers to values: those of one size and part share a buffer if their lives do not overlap. A long
// plan then takes few buffers from the pool.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/steps.hpp>

#include <algorithm>
#include <cstddef>
#include <span>

namespace fusel::detail {

/// One part's share of a temporary.
struct temporary_buffer {
    std::size_t part = 0, bytes = 0;
    std::size_t asked_at = 0; ///< how many steps the plan had by then
};

/// Calls `visit(buffer)` for each buffer that a step uses, and puts the result in that buffer's place.
template <class Visit> void for_each_buffer(plan& steps, step& user, Visit visit) {
    for (buffer_id* buffer : {&user.at.buffer, &user.to.buffer})
        if (*buffer != no_buffer) *buffer = visit(*buffer);
    for (bound_argument& argument : std::span(steps.arguments.data() + user.first_argument, user.argument_count))
        if (argument.from == bound_argument::source::buffer && argument.bits != no_buffer)
            argument.bits = visit(static_cast<buffer_id>(argument.bits));
}

/// Renumbers the temporaries of a plan, and adds the steps that acquire and release their buffers.
class temporary_allocator {
public:
    /// The temporaries have the plan's last numbers.
    temporary_allocator(plan& steps, std::span<const temporary_buffer> temporaries)
        : plan_(steps), temporaries_(temporaries), first_(static_cast<buffer_id>(steps.buffers - temporaries.size())),
          last_use_(temporaries.size(), 0), buffer_of_(temporaries.size(), no_buffer) {}

    FUSEL_DETAIL_NOINLINE void run() && {
        find_last_uses();
        for (std::size_t k = 0; k < plan_.steps.size(); ++k)
            for_each_buffer(plan_, plan_.steps[k], [&](buffer_id used) {
                return used < first_ ? used : first_ + buffer_for(used - first_, k);
            });
        plan_.buffers = first_ + buffers_.size();
        add_acquires_and_releases();
    }

private:
    /// A larger buffer goes back to the pool between two temporaries, so that it is not held idle.
    static constexpr std::size_t largest_shared = std::size_t{16} << 20U;

    struct held_buffer {
        std::size_t part, bytes;
        std::size_t first_step, last_step;
    };
    plan& plan_;
    std::span<const temporary_buffer> temporaries_;
    buffer_id first_;
    small_vector<std::size_t> last_use_; // by temporary
    small_vector<buffer_id> buffer_of_;  // by temporary, a number among the `buffers_`
    small_vector<held_buffer> buffers_;

    /// A send to another part uses its buffers until the exchange is complete.
    void find_last_uses() {
        std::size_t completion = 0;
        for (std::size_t k = plan_.steps.size(); k-- > 0;) {
            step& user = plan_.steps[k];
            if (user.kind == step::action::complete) completion = k;
            const bool travels = user.kind == step::action::send && user.at.part != user.to.part;
            const std::size_t end = travels ? std::max(k, completion) : k;
            for_each_buffer(plan_, user, [&](buffer_id used) {
                if (used >= first_) last_use_[used - first_] = std::max(last_use_[used - first_], end);
                return used;
            });
        }
    }

    /// The buffer of a temporary that step `k` uses. It is chosen at the first use.
    buffer_id buffer_for(std::size_t temporary, std::size_t k) {
        if (buffer_of_[temporary] != no_buffer) return buffer_of_[temporary];
        const temporary_buffer& wanted = temporaries_[temporary];
        const auto is_free = [&](const held_buffer& held) {
            return held.last_step < k && held.part == wanted.part && held.bytes == wanted.bytes &&
                   held.bytes <= largest_shared;
        };
        buffer_id chosen = 0;
        while (chosen < buffers_.size() && !is_free(buffers_[chosen])) ++chosen;
        // Memory is taken where the planner asked for it, so that a lack of it shows before the steps in between write.
        if (chosen == buffers_.size()) buffers_.push_back({wanted.part, wanted.bytes, std::min(wanted.asked_at, k), k});
        buffers_[chosen].last_step = last_use_[temporary];
        return buffer_of_[temporary] = chosen;
    }

    /// A counting sort by turn. Step `k` has turn `3k + 1`, the acquires before it `3k`, and the releases after it
    /// `3k + 2`.
    void add_acquires_and_releases() {
        const small_vector<step, 4> work = plan_.steps;
        const auto for_each_step = [&](auto visit) {
            for (std::size_t k = 0; k < work.size(); ++k) visit(3 * k + 1, work[k]);
            for (buffer_id b = 0; b < buffers_.size(); ++b) {
                const held_buffer& held = buffers_[b];
                const buffer_address at{held.part, first_ + b};
                visit(3 * held.first_step, step{.kind = step::action::acquire, .at = at, .bytes = held.bytes});
                visit(3 * held.last_step + 2, step{.kind = step::action::release, .at = at, .bytes = held.bytes});
            }
        };
        small_vector<std::size_t> place(3 * work.size() + 1, 0); // of the next step that has each turn
        for_each_step([&](std::size_t turn, const step&) { ++place[turn + 1]; });
        for (std::size_t turn = 1; turn < place.size(); ++turn) place[turn] += place[turn - 1];
        plan_.steps.extend(2 * buffers_.size());
        for_each_step([&](std::size_t turn, const step& next) { plan_.steps[place[turn]++] = next; });
    }
};

} // namespace fusel::detail
