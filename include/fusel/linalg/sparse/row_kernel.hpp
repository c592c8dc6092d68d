#pragma once

#include <fusel/container/by_part.hpp>
#include <fusel/container/kernel.hpp>

#include <cstddef>
#include <string_view>

namespace fusel::detail {

/// Kernels that write whole rows of a sparse matrix, which no statement can. Their source has `value` for the type of
/// the entries, with `times` and `over`.
class row_kernel {
public:
    row_kernel(const context& one_part, type of, std::string_view source, const char* name);

    /// Runs at least `items` work-items.
    template <class... A> void operator()(std::size_t items, const A&... arguments) const {
        const std::size_t group = items == 1 ? 1 : group_;
        kernel_(0, cl::NDRange((items + group - 1) / group * group), cl::NDRange(group), arguments...);
    }

private:
    kernel kernel_;
    std::size_t group_;
};

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/linalg/sparse/row_kernel.ipp>
#endif
