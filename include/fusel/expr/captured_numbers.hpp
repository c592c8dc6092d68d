#pragma once

// The host numbers that a traced function reads: its literals, and the variables that it captures.
//
// A function is traced at each use, and the trace cannot tell a literal from a variable. So it compares each number
// with the one that it met at the same point of the previous trace. A number that has never changed is a constant of
// the kernel. One that has changed is an argument from then on, so that further values build no further kernels.

#include <fusel/base/small_vector.hpp>
#include <fusel/graph/host_number.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace fusel::detail {

/// A number that a call passes to its function, after the arguments that the user gave.
struct captured_number {
    type of;
    host_number value;
};

using captured_numbers = small_vector<captured_number, 2>;

/// What a trace made of one number that it met.
struct met_number {
    static constexpr std::size_t no_argument = ~std::size_t{0};

    type of;
    std::size_t argument = no_argument; ///< its place among the `captured_numbers`
    element_bits constant{};            ///< its value, if it is no argument

    bool operator==(const met_number&) const = default;
};

struct trace_tape;

/// What the earlier traces of one function have left for the next.
struct earlier_traces {
    std::vector<met_number> numbers;        ///< in the order of their meeting
    std::shared_ptr<const trace_tape> tape; ///< if any, of a trace that met just these numbers, or the first of them
};

struct number_history {
    std::mutex mutex;
    std::shared_ptr<const earlier_traces> latest;
};

/// Decides, for each number of one trace, whether it is a constant or an argument.
class number_tracker {
public:
    captured_numbers arguments;

    /// Without a history, all numbers are constants.
    explicit number_tracker(number_history* history);

    /// The next number's place among the `arguments`, or `met_number::no_argument`.
    std::size_t meet(type of, const host_number& value);

    /// Meets the next numbers in the types that they had in the previous trace, if each comes out as it did there: as
    /// the same constant, or as the same argument. Otherwise it meets none of them, and returns false.
    bool meet_as_before(std::span<const host_number> values);

    [[nodiscard]] std::size_t count() const { return met_.size(); }

    [[nodiscard]] bool has_history() const { return history_ != nullptr; }
    [[nodiscard]] const trace_tape* previous_tape() const { return previous_ ? previous_->tape.get() : nullptr; }

    /// Whether this trace has met a number that the history lacks, or has in another form.
    [[nodiscard]] bool differs_from_history() const;

    /// Leaves what this trace met for the next one, with its tape if it has one.
    void remember(std::shared_ptr<const trace_tape> tape) const;

private:
    number_history* history_;
    std::shared_ptr<const earlier_traces> previous_;
    small_vector<met_number, 128> met_;
    small_vector<met_number, 4> origins_; // for each argument, what the previous trace had in its place
};

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/expr/captured_numbers.ipp>
#endif
