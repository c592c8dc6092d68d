#pragma once

// The table of operations. It has a row for each kind of node in an `array_graph`.
//
// A row says what all passes need to know about the kind: what it is called, which struct its attributes are, and how
// it reads each input. The rules that plan a kind are in its own file in `plan/`. A statement registers them when it
// adds such a node, so that a program compiles only the rules that it uses.

#include <fusel/graph/attributes.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace fusel::detail {

/// The kinds of node. The inputs are in brackets, and those after a semicolon may be absent.
enum class array_op : std::uint8_t {
    data,     ///< the elements of an array
    pointer,  ///< the whole of an array, for a function to index
    scalar,   ///< a host value, which the kernel gets as an argument
    constant, ///< a number that is written into the kernel
    input,    ///< an argument of a traced function
    position, ///< the index of each element

    convert,   ///< [value] in another type
    builtin,   ///< [a; b, c]: an operator or a built-in function
    argument,  ///< [value; earlier arguments]: one link in a list of inputs
    call,      ///< [; arguments]: a user's function
    broadcast, ///< [value], given a shape that it fits
    address,   ///< [source]: as `pointer`, for any value of one axis
    search,    ///< [sorted, sought]: where each sought value belongs

    view,    ///< [source] at other indices
    reshape, ///< [source], row by row, in another shape
    shift,   ///< [source; what lies outside it], moved by a distance
    gather,  ///< [source, indices; what lies outside the source]

    reduce,         ///< [source; start]: all elements as one value
    axis_reduce,    ///< [source; start]: each line along an axis as one value
    list,           ///< [arguments]: single values, side by side
    histogram,      ///< [bins]: how often each bin occurs
    product,        ///< [left, right]: a product of matrices, or of stacks of them
    sparse_product, ///< [vector or flat matrix, arguments that point to the sparse matrix's arrays]
    filter,         ///< [padded source, weights]: the sum of their products, wherever the weights fit
    transform,      ///< [source]: its Fourier transform
    scan,           ///< [source; start]: inclusive, or exclusive if it has a start. A source that is a list of
                    ///< arguments has the members of structs, and the scan then has a result for each.
    segmented_scan, ///< [source, heads]: an inclusive scan that begins anew at each head
    recurrence,     ///< [list of inputs, list of starts]: one of the states that a step carries along each line
    sort,           ///< [keys; values]: the sorted keys. A second result has the values, moved with their keys.
    merge,          ///< [keys; values]: as `sort`, of keys that each part has sorted already
    line_sort,      ///< [keys]: each of their short lines, sorted
    result,         ///< [a node with several results]: a later one of those
    copy,           ///< [old]: a new array with these elements, for a write to change

    // Dense linear algebra. Each input and result is a stack of matrices, with three axes. A status has a row for each
    // matrix, which begins with the number of its first bad pivot plus one, or else with 0.
    lu,          ///< [a]: L and U in one matrix. Then the row of `a` that each of their product's is, and a status.
    lu_solve,    ///< [L U, those factors, b]: the solution
    determinant, ///< [L U, those factors]: its determinant
    cholesky,    ///< [a]: the lower factor, from the lower triangle of `a`. Then a status.
    triangular_solve,  ///< [a, b]: the solution. Then a status.
    tridiagonal_solve, ///< [arguments: the three diagonals, b]: a solution for each column. Then each one's status.
    qr,                ///< [a]: R. Then the thin Q.
    jacobi_sweep,      ///< [a; basis]: both, rotated. Then the basis, and a number that is 0 once `a` has converged.
    tridiagonal_form,  ///< [a]: two rows, with the diagonal of the real Q^H a Q and the elements below that. Then Q.
    tridiagonal_eigh,  ///< [those two rows]: a row of that matrix's eigenvalues, in no order. Then its eigenvectors.
    eigh,              ///< [a, the row D for which B a B^H is diagonal(D); B]: D, sorted. Then the eigenvectors.
    svd,               ///< [a, the orthogonal rows B a, B]: a row of falling singular values. Then U, and V^H.

    // These only hand on what other nodes have computed from `a`. They stand where the steps that led there have no
    // derivative, although their result has one.
    known_qr,            ///< [a, R, Q]: R. Then Q.
    known_pseudoinverse, ///< [a, its pseudoinverse]: that

    // A *place* is a `data` or `copy` node, or a chain of views of one. A write gives that array's next version.
    update,      ///< [place, value]: stores the value
    scatter_add, ///< [place, value]: adds it atomically, since the place may name an element several times
    compact,     ///< [place, value; mask]: stores the chosen elements side by side, and tells the host how many
    fill,        ///< [place]: the driver sets each element to the bytes of the host scalars
    copy_bytes,  ///< [place, data]: the driver copies ranges of bytes between two arrays
    custom,  ///< [pointer, arguments]: a custom kernel changes the array. Each array that it writes has such a node.
    to_host, ///< [value]: hands it to the host

    count
};
inline constexpr std::size_t array_op_count = static_cast<std::size_t>(array_op::count);

enum class op_class : std::uint8_t {
    leaf,        ///< it has no inputs
    elementwise, ///< each element costs a few instructions in the kernel that needs it
    view,        ///< it only changes the indices at which its source is read
    costly,      ///< it needs a kernel of its own, or a special form of its reader's. It is computed only once.
    write,       ///< it changes an array, or gives the host a result
};

/// How a node reads one of its inputs.
enum class input_use : std::uint8_t {
    none,
    in_step,     ///< each element reads the input's element at its own position
    moved,       ///< each element reads one element at another position
    swept,       ///< a pass of the node's own reads each element once
    reread,      ///< such a pass reads each element many times
    from_memory, ///< the input must be in memory, since any element may be needed
    place,       ///< it is written, not read
    unread,      ///< the node is a function of it, but the other inputs have all that computing the node needs
};

struct operation_row {
    array_op kind = array_op::count;
    std::string_view name;
    op_class group = op_class::leaf;
    std::array<input_use, 3> inputs{};
    std::size_t attribute_bytes = 0;
    std::size_t results = 1;
};

namespace operation_rows {

template <class Attributes = no_attributes>
constexpr operation_row row(array_op kind, std::string_view name, op_class group, std::array<input_use, 3> inputs = {},
                            std::size_t results = 1) {
    return {kind, name, group, inputs, std::is_empty_v<Attributes> ? 0 : sizeof(Attributes), results};
}

using enum input_use;
inline constexpr std::size_t any_number = ~std::size_t{0}; ///< of results
inline constexpr op_class leaf = op_class::leaf, elementwise = op_class::elementwise, view = op_class::view,
                          costly = op_class::costly, write = op_class::write;

inline constexpr std::array all{
    row<data_attributes>(array_op::data, "data", leaf),
    row<pointer_attributes>(array_op::pointer, "pointer", leaf),
    row<scalar_attributes>(array_op::scalar, "scalar", leaf),
    row<constant_attributes>(array_op::constant, "constant", leaf),
    row<input_attributes>(array_op::input, "input", leaf),
    row<position_attributes>(array_op::position, "position", leaf),

    row(array_op::convert, "convert", elementwise, {in_step}),
    row<builtin_attributes>(array_op::builtin, "builtin", elementwise, {in_step, in_step, in_step}),
    row(array_op::argument, "argument", elementwise, {in_step, in_step}),
    row<call_attributes>(array_op::call, "call", elementwise, {in_step}),
    row(array_op::broadcast, "broadcast", elementwise, {in_step}),
    row(array_op::address, "address", elementwise, {from_memory}),
    row<search_attributes>(array_op::search, "search", elementwise, {from_memory, in_step}),

    row<view_attributes>(array_op::view, "view", view, {moved}),
    row(array_op::reshape, "reshape", view, {moved}),
    row<shift_attributes>(array_op::shift, "shift", view, {moved, in_step}),
    row<gather_attributes>(array_op::gather, "gather", view, {moved, in_step, in_step}),

    row<reduce_attributes>(array_op::reduce, "reduce", costly, {swept, swept}),
    row<reduce_attributes>(array_op::axis_reduce, "axis_reduce", costly, {swept, swept}),
    row(array_op::list, "list", costly, {swept}),
    row<histogram_attributes>(array_op::histogram, "histogram", costly, {swept}),
    row<product_attributes>(array_op::product, "product", costly, {reread, reread}),
    row<sparse_product_attributes>(array_op::sparse_product, "sparse_product", costly, {from_memory, in_step}),
    row(array_op::filter, "filter", costly, {swept, swept}),
    row<transform_attributes>(array_op::transform, "transform", costly, {swept}),
    row<scan_attributes>(array_op::scan, "scan", costly, {swept, swept}, any_number),
    row<scan_attributes>(array_op::segmented_scan, "segmented_scan", costly, {swept, swept}, any_number),
    row<recurrence_attributes>(array_op::recurrence, "recurrence", costly, {swept, swept}),
    row<sort_attributes>(array_op::sort, "sort", costly, {swept, swept}, 2),
    row<sort_attributes>(array_op::merge, "merge", costly, {swept, swept}, 2),
    row<line_sort_attributes>(array_op::line_sort, "line_sort", costly, {swept}),
    row<result_attributes>(array_op::result, "result", costly, {from_memory}),
    row(array_op::copy, "copy", costly, {swept}),

    row(array_op::lu, "lu", costly, {swept}, 3),
    row<lu_solve_attributes>(array_op::lu_solve, "lu_solve", costly, {unread, swept, swept}),
    row<determinant_attributes>(array_op::determinant, "determinant", costly, {unread, swept}),
    row(array_op::cholesky, "cholesky", costly, {swept}, 2),
    row<triangular_solve_attributes>(array_op::triangular_solve, "triangular_solve", costly, {swept, swept}, 2),
    row(array_op::tridiagonal_solve, "tridiagonal_solve", costly, {swept, swept}, 2),
    row(array_op::qr, "qr", costly, {swept}, 2),
    row<jacobi_sweep_attributes>(array_op::jacobi_sweep, "jacobi_sweep", costly, {swept, swept}, 3),
    row(array_op::tridiagonal_form, "tridiagonal_form", costly, {swept}, 2),
    row(array_op::tridiagonal_eigh, "tridiagonal_eigh", costly, {swept}, 2),
    row(array_op::eigh, "eigh", costly, {unread, swept, swept}, 2),
    row(array_op::svd, "svd", costly, {unread, swept, swept}, 3),
    row(array_op::known_qr, "known_qr", costly, {unread, swept, swept}, 2),
    row(array_op::known_pseudoinverse, "known_pseudoinverse", costly, {unread, swept}),

    row<write_attributes>(array_op::update, "update", write, {place, in_step}),
    row<write_attributes>(array_op::scatter_add, "scatter_add", write, {place, in_step}),
    row<write_attributes>(array_op::compact, "compact", write, {place, in_step, in_step}),
    row<write_attributes>(array_op::fill, "fill", write, {place}),
    row<write_attributes>(array_op::copy_bytes, "copy_bytes", write, {place, from_memory}),
    row<custom_attributes>(array_op::custom, "custom", write, {place, in_step}),
    row(array_op::to_host, "to_host", write, {in_step}),
};

/// The rows by their kinds, in whatever order they are written.
inline constexpr std::array by_kind = [] {
    static_assert(all.size() == array_op_count, "each kind of node needs a row");
    std::array<operation_row, array_op_count> rows{};
    for (const operation_row& each : all) rows[static_cast<std::size_t>(each.kind)] = each;
    return rows;
}();

} // namespace operation_rows

constexpr const operation_row& row_of(array_op kind) { return operation_rows::by_kind[static_cast<std::size_t>(kind)]; }

constexpr bool is_costly(array_op kind) { return row_of(kind).group == op_class::costly; }
constexpr bool is_view(array_op kind) { return row_of(kind).group == op_class::view; }
constexpr bool is_write(array_op kind) { return row_of(kind).group == op_class::write; }

/// Whether the driver does it, with no kernel.
constexpr bool is_done_by_driver(array_op kind) { return kind == array_op::fill || kind == array_op::copy_bytes; }

/// Whether nodes of this kind stand for one of the graph's arrays.
constexpr bool names_array(array_op kind) { return kind == array_op::data || kind == array_op::pointer; }

} // namespace fusel::detail
