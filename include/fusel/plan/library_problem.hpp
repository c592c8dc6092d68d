#pragma once

// What a plan asks of another library, apart from the buffers.

#include <fusel/ir/type.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace fusel::detail {

enum class library : std::uint8_t { gemm, fft };

/// How a matrix lies in its buffer.
struct matrix_in_memory {
    std::size_t pitch = 0; ///< the elements from one line to the next
    bool by_columns = false;
};

/// The product of `a`, of `rows` x `terms`, and `b`, of `terms` x `columns`. The result lies by rows.
struct gemm_problem {
    type of = type::f32;
    std::size_t rows = 0, columns = 0, terms = 0;
    matrix_in_memory a{}, b{};
    std::size_t result_pitch = 0;
};

/// Transforms of dense complex data, in VkFFT's terms: the first axis is the fastest.
struct fft_problem {
    type of = type::c32;
    bool inverse = false;
    std::size_t rank = 0;
    std::array<std::size_t, 3> extents{1, 1, 1};
    bool skips_first = false; ///< the first axis is not transformed
    std::size_t batches = 1;
    bool in_place = true; ///< set when it runs, from its buffers

    bool operator==(const fft_problem&) const = default;

    /// Whether no length needs Bluestein's algorithm.
    [[nodiscard]] bool is_smooth() const {
        for (std::size_t axis = skips_first ? 1 : 0; axis < rank; ++axis) {
            std::size_t rest = extents.at(axis);
            for (const std::size_t prime : {2U, 3U, 5U, 7U, 11U, 13U})
                while (rest % prime == 0) rest /= prime;
            if (rest > 1) return false;
        }
        return true;
    }
};

/// The buffers of one call: as numbers in a plan, and as handles when it runs.
template <class Buffer> struct library_buffers {
    Buffer input;
    Buffer second_input = input; ///< of a product
    Buffer output;
};

/// The problem of one call. Only the callee's member is set.
struct library_problem {
    library callee;
    gemm_problem gemm{};
    fft_problem fft{};

    /// Two problems with one hash make the library launch the same kernels over the same grids.
    [[nodiscard]] std::size_t hash() const {
        std::size_t mixed = 0;
        const auto mix = [&](std::initializer_list<std::size_t> numbers) {
            for (const std::size_t number : numbers) mixed = (mixed ^ number) * 0x100000001b3 + 1;
        };
        mix({static_cast<std::size_t>(gemm.of), gemm.rows, gemm.columns, gemm.terms, gemm.result_pitch});
        for (const matrix_in_memory& factor : {gemm.a, gemm.b}) mix({factor.pitch, std::size_t{factor.by_columns}});
        mix({static_cast<std::size_t>(fft.of), fft.rank, fft.extents[0], fft.extents[1], fft.extents[2], fft.batches});
        mix({std::size_t{fft.inverse}, std::size_t{fft.skips_first}});
        return mixed;
    }
};

} // namespace fusel::detail
