#pragma once

// The tape of reverse mode: the statements that have run, and the values that they have read and made.
//
// A *value* is the contents of an array between two writes. It never changes, so a statement that has run can be run
// again from its values at any time. The tape *holds* a value while it has its memory. That is the container's own at
// first, and a copy once the program overwrites the container.
//
// The tape holds what an adjoint will read, and what it could not compute again: the values that were there before it
// began, or that came from the host. It is cut into *segments*, and also holds the values that cross from one segment
// into a later one. Those are the checkpoints. When memory runs short, it lets go of the other values of the oldest
// segments, which the way back then computes again. If the checkpoints are too many, neighbouring segments are joined.

#include <fusel/derivative/statement_adjoint.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail::derivative {

using value_number = std::size_t;
inline constexpr value_number no_taped_value = ~value_number{0};

struct taped_value {
    static constexpr std::size_t never = ~std::size_t{0};

    std::shared_ptr<array_form> form; ///< null for a saved value, which its statement describes
    std::size_t bytes = 0;
    std::size_t producer = never; ///< the statement that can compute it again, if any
    std::size_t first_reader = never, last_reader = 0;
    bool is_active = false;
    bool is_read_by_adjoint = false;
    bool is_read_by_producers_adjoint = false;

    std::unique_ptr<storage> held;    ///< null unless the tape holds it
    bool is_owned_by_tape = false;    ///< no container has that memory too, so it counts towards the limit
    std::unique_ptr<storage> adjoint; ///< null while that is 0

    [[nodiscard]] bool can_be_recomputed() const { return producer != never; }
    /// Whether the tape holds it in memory that a container has too.
    [[nodiscard]] bool is_shared() const { return held && !is_owned_by_tape; }
};

/// What stands on the tape for a solved system, in place of the solver's iterations.
struct taped_solve {
    value_number residual = no_taped_value, solution = no_taped_value;

    /// The adjoint of the residual, from that of the solution. `operands` are the values that its entry has `before`.
    std::function<storage(const storage& cotangent, std::span<const storage* const> operands)> adjoint;
};

struct taped_statement {
    std::shared_ptr<const statement_adjoint> kind;
    std::vector<value_number> before, after; ///< by its arrays; `no_taped_value` where it reads or writes none
    value_number first_saved = 0;            ///< its saved values have the numbers from this on
    std::vector<element_bits> scalars;
    std::unique_ptr<taped_solve> solve; ///< null for a statement proper; else `kind` is empty
    source_line line = current_line();

    /// Calls `visit(number)` for each value that it makes.
    template <class Visit> void for_each_result(Visit visit) const {
        for (const value_number number : after)
            if (number != no_taped_value) visit(number);
        for (std::size_t k = 0; k < kind->saved.size(); ++k) visit(first_saved + k);
    }

    /// Runs one of its recipes. `storage_for(role)` gives each array.
    template <class StorageFor> void run(const recipe& which, context_state& ctx, StorageFor storage_for) const {
        small_vector<const storage*> bound;
        for (const array_role& role : which.arrays) bound.push_back(&storage_for(role));
        statement s;
        s.join(&ctx);
        s.rules = kind->rules;
        s.libraries = kind->libraries;
        which.add_to(s, bound, [&](std::size_t number) {
            return number < scalars.size() ? scalars[number] : kind->own_scalars[number - scalars.size()];
        });
        s.run();
    }
};

class tape {
public:
    std::vector<taped_statement> statements;
    std::vector<taped_value> values;
    const std::size_t limit;

    explicit tape(std::size_t limit_bytes) : limit(limit_bytes), segment_bytes_(limit_bytes / first_segments) {}

    [[nodiscard]] std::size_t held_bytes() const { return held_bytes_; }

    /// The first statement of each segment.
    [[nodiscard]] const std::vector<std::size_t>& segments() const { return segment_starts_; }

    /// Whether a value that the next statement reads must be held for that statement to be run again.
    [[nodiscard]] bool is_checkpoint(const taped_value& value) const {
        return !value.can_be_recomputed() || value.producer < segment_starts_.back();
    }

    /// Holds a value in memory that a container has too.
    static void share(taped_value& value, const storage& data) {
        if (!value.held) value.held = std::make_unique<storage>(sharing(data));
    }

    /// Holds a value in memory of the tape's own.
    void keep(taped_value& value, storage data) {
        value.held = std::make_unique<storage>(std::move(data));
        take_ownership(value);
    }

    /// Notes that no container has a held value's memory any more, so that it counts towards the limit.
    void take_ownership(taped_value& value) {
        if (std::exchange(value.is_owned_by_tape, true)) return;
        held_bytes_ += value.bytes;
        if (value.can_be_recomputed()) bytes_of_last_segment_ += value.bytes;
    }

    void let_go(taped_value& value) {
        if (std::exchange(value.is_owned_by_tape, false)) held_bytes_ -= value.bytes;
        value.held.reset();
    }

    /// Goes before each statement is recorded. Throws `out_of_memory` if the checkpoints alone pass the limit.
    void keep_within_limit() {
        if (bytes_of_last_segment_ > segment_bytes_ && segment_starts_.back() < statements.size()) {
            segment_starts_.push_back(statements.size());
            bytes_of_last_segment_ = 0;
        }
        while (held_bytes_ > limit) {
            if (thinned_segments_ + 1 < segment_starts_.size())
                thin(thinned_segments_++);
            else
                join_segments();
        }
    }

private:
    static constexpr std::size_t first_segments = 16; ///< by the time that the limit is reached

    std::vector<std::size_t> segment_starts_{0};
    std::size_t thinned_segments_ = 0; // the first of them hold only checkpoints
    std::size_t segment_bytes_;        // that a segment saves before the next begins
    std::size_t bytes_of_last_segment_ = 0;
    std::size_t held_bytes_ = 0;

    /// Lets go of the values that a segment has made and only it has read.
    void thin(std::size_t segment) {
        const bool is_last = segment + 1 == segment_starts_.size();
        const std::size_t end = is_last ? statements.size() : segment_starts_[segment + 1];
        for (std::size_t k = segment_starts_[segment]; k < end; ++k) {
            statements[k].for_each_result([&](value_number number) {
                taped_value& value = values[number];
                if (value.can_be_recomputed() && value.is_owned_by_tape && value.last_reader < end) let_go(value);
            });
        }
    }

    /// Joins each two neighbours, until half of the limit is left for the way back.
    void join_segments() {
        while (held_bytes_ > limit / 2 && segment_starts_.size() > 1) {
            std::size_t kept = 0;
            for (std::size_t k = 0; k < segment_starts_.size(); k += 2) segment_starts_[kept++] = segment_starts_[k];
            segment_starts_.resize(kept);
            segment_bytes_ = std::min(segment_bytes_, SIZE_MAX / 4) * 2;
            for (std::size_t segment = 0; segment < kept; ++segment) thin(segment);
        }
        thin(segment_starts_.size() - 1);
        thinned_segments_ = segment_starts_.size() - 1;
        if (held_bytes_ > limit)
            fail<out_of_memory>({"a derivative must keep ", held_bytes_, " bytes that it cannot compute again, ",
                                 "and the tape's limit is ", limit, "; raise that with set_tape_limit"});
    }
};

} // namespace fusel::detail::derivative
