#pragma once

// The attributes of a node are all that it needs besides its inputs, its type and its shape. Each kind of node has one
// of these structs, which `operations.hpp` names.
//
// A graph keeps attributes as words of 64 bits, and those words are part of the key by which it finds its plan. So a
// struct here has no padding, and holds the address only of what is interned and therefore never freed.

#include <fusel/ir/affine.hpp>
#include <fusel/ir/interned.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace fusel::detail {

/// A flag, an enumerator, a size or a pointer that fills a whole word, and so leaves no padding.
template <class T> class word {
public:
    word() = default;
    word(T value) {
        if constexpr (std::is_pointer_v<T>)
            bits_ = reinterpret_cast<std::uintptr_t>(value);
        else
            bits_ = static_cast<std::uint64_t>(value);
    }

    operator T() const {
        if constexpr (std::is_pointer_v<T>)
            return reinterpret_cast<T>(static_cast<std::uintptr_t>(bits_)); // NOLINT(*-int-to-ptr)
        else
            return static_cast<T>(bits_);
    }

    T operator->() const { return *this; }

private:
    std::uint64_t bits_ = 0;
};

struct no_attributes {};

/// The contents of one of a graph's arrays at one time.
struct array_version {
    std::uint32_t array = 0;

    /// 0 for what the array held before the graph ran. In a window, n is what it holds after the nth statement.
    std::uint32_t version = 0;

    bool operator==(const array_version&) const = default;
};

/// Where the elements of a `data` node lie in their array. The offset and the steps count elements of the node's type.
struct data_attributes {
    static constexpr std::int64_t only_element = -1; ///< the offset of a device scalar

    array_version source;
    word<std::size_t> element_bytes; ///< of the container's elements, which may be larger than the node's
    std::int64_t offset = 0;
    std::array<std::int64_t, 2> steps{}; ///< along each axis; a tensor is a reshaped matrix

    [[nodiscard]] bool is_column_major(std::size_t rank) const { return rank == 2 && steps[0] < steps[1]; }
};

struct pointer_attributes {
    array_version source;
};

struct scalar_attributes {
    word<std::size_t> number; ///< among the graph's host scalars
};

struct constant_attributes {
    std::uint64_t bits;
};

struct input_attributes {
    word<std::size_t> number; ///< among the arguments of a traced function
};

struct position_attributes {
    word<std::size_t> axis; ///< or `no_axis`, to count all elements row by row. It may hold a negative number.
};

struct builtin_attributes {
    word<const builtin*> row;
};

struct call_attributes {
    word<const function*> callee;
    word<std::size_t> result; ///< which of the function's
};

struct view_attributes {
    /// The index along one axis of the source is `offset + step * i`, where `i` runs along the view's axis `driver`.
    struct route {
        word<std::size_t> driver; ///< `no_axis` if the offset alone is the index
        std::int64_t offset = 0, step = 0;
    };
    std::array<route, max_rank> routes{}; ///< for each axis of the source
};

struct shift_attributes {
    word<boundary_rule> boundary;
    std::array<std::int64_t, max_rank> distances{};
};

struct gather_attributes {
    word<boundary_rule> boundary;
    word<std::size_t> axis;
};

struct search_attributes {
    word<bool> counts_equal; ///< elements that equal the sought value lie before it
};

struct reduce_attributes {
    word<const reduction*> kind;
    word<const function*> combine; ///< the user's operator, if the kind has one
    word<std::size_t> axis;        ///< `no_axis` in a reduction of all elements
};

struct histogram_attributes {
    word<const reduction*> sum; ///< adds up the counts of the work-groups
};

struct product_attributes {
    word<const reduction*> sum; ///< adds up partial products
    word<bool> has_library;     ///< the program is linked with a library that multiplies matrices
};

struct sparse_product_attributes {
    std::uint64_t pattern; ///< its serial number. The planner finds the pattern itself beside the matrix's values.
};

struct transform_attributes {
    word<std::size_t> axis; ///< or `no_axis` for all
    word<bool> is_inverse;
};

struct scan_attributes {
    word<const function*> combine;
};

/// A recurrence has a node for each of its states, as a call has for each result. They differ only in `state`.
///
/// Both inputs of the node are lists of `argument` nodes. The first has the step's inputs, which fit the node's shape,
/// and after them the numbers that the step has captured. The second has a start for each state, with that shape but
/// for the axis.
struct recurrence_attributes {
    word<const function*> step; ///< traced. It takes the states and then the inputs, and gives the next states.
    word<std::size_t> axis;
    word<std::size_t> state;
};

enum class sort_direction : std::uint8_t { users, ascending, descending };

struct sort_attributes {
    word<const function*> before; ///< whether one key goes before another
    word<sort_direction> direction;

    /// A radix sort needs only these bits: the lower ones are in order already, and the higher ones are 0.
    word<std::size_t> first_bit, last_bit;

    /// Each part sorts only the elements that it holds, and a `merge` follows.
    word<bool> by_parts;
};

struct line_sort_attributes {
    word<const function*> before;
    word<std::size_t> length;   ///< of a line
    word<bool> gives_positions; ///< within its line, of each sorted key, in place of the key
};

struct lu_solve_attributes {
    word<bool> is_adjoint; ///< it solves with the conjugate transpose of the matrix
};

struct determinant_attributes {
    word<bool> takes_logarithm; ///< of the magnitude. The result has the matrix's type all the same.
};

struct triangular_solve_attributes {
    word<bool> is_upper;          ///< which triangle of the matrix it reads
    word<bool> is_adjoint;        ///< it solves with the conjugate transpose of that triangle
    word<bool> has_unit_diagonal; ///< which is then not read
};

struct jacobi_sweep_attributes {
    word<bool> is_one_sided;
    word<bool> is_thorough; ///< it also removes elements that matter only to very small eigenvalues
};

struct result_attributes {
    word<std::size_t> number; ///< from 1 on, since result 0 is the node itself
};

struct write_attributes {
    word<std::uint32_t> version; ///< that this write makes of its array, in a window
};

struct custom_attributes {
    write_attributes write;
    word<const void*> settings; ///< the process's copy of the kernel's, whose address also tells the kernel's type
    word<std::size_t> items;    ///< the least number of work-items
    word<std::size_t> launches; ///< which run one after another
};

} // namespace fusel::detail
