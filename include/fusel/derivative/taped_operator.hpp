#pragma once

// The operator of a solved system, kept for the way back. By then the user's callable may be gone, and what it has read
// may have changed. So it is called once on a tape of its own, and each sweep back over that tape is a product with the
// operator's conjugate transpose.

#include <fusel/derivative/backward_sweep.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusel::detail::derivative {

struct taped_operator {
    tape recorded{SIZE_MAX};
    value_number argument = no_taped_value, product = no_taped_value;

    /// The values that are the program's own arrays. The program's tape holds those, and lends them for a solve.
    std::vector<value_number> borrowed;

    linear_solver solver;

    /// Solves with the conjugate transpose. `operands` has a storage for each value that is `borrowed`.
    storage solve_transposed(const storage& b, std::span<const storage* const> operands) {
        for (std::size_t k = 0; k < borrowed.size(); ++k) tape::share(recorded.values[borrowed[k]], *operands[k]);
        storage x = solver([this](const storage& v) { return transposed_times(v); }, b);
        for (const value_number number : borrowed) recorded.values[number].held.reset();
        return x;
    }

private:
    storage transposed_times(const storage& v) {
        recorded.values[product].adjoint = std::make_unique<storage>(recorded.values[product].form->copy_of(v));
        backward_sweep sweep(recorded, *v.ctx, false);
        sweep.run();
        storage result = std::move(sweep.adjoint_of(argument));
        recorded.values[argument].adjoint.reset();
        return result;
    }
};

} // namespace fusel::detail::derivative
