#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/base/path.hpp>
#include <fusel/expr/views/transpose.hpp>
#include <fusel/io/matrix_market_format.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <utility>
#include <vector>

// Matrix Market files, of every field, symmetry and layout. All of these wait, and throw `invalid_argument`, with the
// file and the line. Under MPI every rank reads the file, and the first writes it.
namespace fusel {
namespace detail {

template <class T> T element_from(const market_value& value) {
    if constexpr (complex_element<T>)
        return T(std::complex(value.real, value.imag));
    else if constexpr (std::integral<T>)
        return static_cast<T>(value.whole);
    else
        return static_cast<T>(value.real);
}

/// Entries that have these values, and no places yet.
template <class E> std::vector<market_entry> fetched_values(const E& values) {
    std::vector<market_entry> some;
    for (const value_t<E> x : fusel::to_host(values)) {
        if constexpr (std::integral<value_t<E>>)
            some.push_back({.value = {.whole = static_cast<std::uint64_t>(x)}});
        else
            some.push_back({.value = {.real = std::real(x), .imag = std::imag(x)}});
    }
    return some;
}

/// A vector or a matrix of numbers.
template <class E>
concept market_array =
    number_expression<E> && (rank_of<E> <= 2) && (tree_of<E>::traits.components == 0) && !small_floating<value_t<E>>;

} // namespace detail

/// The file's matrix. Repeated entries add, a pattern has ones, and the zeros of an array are left out.
template <floating_element T>
[[nodiscard]] sparse_matrix<T> load_matrix_market(const context& ctx, const std::filesystem::path& path) {
    using namespace detail;
    market_matrix file = read_market(path, ctx, type_of<T>);
    check_sparse_size(ctx, file.rows, file.cols);
    const entry_keys code{file.rows, file.cols};
    index_list keys;
    std::vector<T> values;
    for (std::size_t k = 0; k < file.entries.size(); ++k) {
        const market_entry entry = file.entries[k];
        const T value = element_from<T>(entry.value);
        if (file.is_dense && value == T{}) continue;
        keys.push_back(code.of(entry.row, entry.column));
        values.push_back(value);
    }
    file = {};
    return sparse_matrix<T>(store_rows(ctx, code, assemble(entries<T>{{ctx, keys}, vector<T>(ctx, values)}, code)));
}

/// Loads a dense matrix, or a vector if the file has one row or one column. A container takes the shape, and a view
/// must have it. After an error the target has its old values.
template <writable_expression Target>
    requires detail::market_array<Target>
void load_matrix_market(const std::filesystem::path& path, Target&& target) {
    using namespace detail;
    using value = value_t<Target>;
    const context ctx = context_for(target);
    const market_matrix file = read_market(path, ctx, type_of<value>);
    const shape size{2, {file.rows, file.cols}};
    if (!is_countable(size) || (rank_of<Target> == 1 && file.rows != 1 && file.cols != 1))
        fail<invalid_argument>(
            {"cannot load ", printable(path), ": the target cannot have ", to_string(size), " elements"});
    vector<value> whole(ctx, size.count());
    std::vector<std::size_t> places;
    std::vector<value> values;
    for (std::size_t k = 0; k < file.entries.size(); ++k) {
        const market_entry entry = file.entries[k];
        places.push_back(place_at(entry.row) * file.cols + place_at(entry.column));
        values.push_back(element_from<value>(entry.value));
    }
    if (!places.empty()) fusel::permute(whole, vector(ctx, places)) = vector<value>(ctx, values);
    try {
        if constexpr (rank_of<Target> == 1)
            target = whole;
        else
            target = fusel::reshape(whole, file.rows, file.cols);
    } catch (const size_mismatch&) {
        fail<size_mismatch>({"cannot load ", printable(path), ": it has ", to_string(size),
                             " elements, and the target ", to_string(shape_of(borrow_tree(target)))});
    }
}

/// Writes the entries, with digits that give the same bits back. If it fails, an earlier file stays whole.
template <floating_element T> void save_matrix_market(const std::filesystem::path& path, const sparse_matrix<T>& a) {
    using namespace detail;
    const entry_keys code{a.rows(), a.cols()};
    const entries<T> whole = a.nonzeros() > 0 ? entries_of<T>(storage_of(a)) : entries<T>();
    write_market(path, a.context(), {a.rows(), a.cols()}, type_of<T>, a.nonzeros(),
                 [&](std::size_t first, std::size_t last) {
                     std::vector<market_entry> some = fetched_values(fusel::slice(whole.values, first, last));
                     const index_list keys = fusel::to_host(fusel::slice(whole.keys, first, last));
                     for (std::size_t k = 0; k < keys.size(); ++k) {
                         some[k].row = code.row(keys[k]);
                         some[k].column = code.column(keys[k]);
                     }
                     return some;
                 });
}

/// Writes a vector or a dense matrix of integers, floating or complex numbers as an array, from which loading gives the
/// same bits back. If it fails, an earlier file stays whole.
template <detail::market_array E> void save_matrix_market(const std::filesystem::path& path, const E& e) {
    using namespace detail;
    const shape size = shape_of(borrow_tree(e));
    const vector<value_t<E>> whole = fusel::flatten(fusel::transpose(e));
    write_market(path, whole.context(), {size.extents[0], size.rank == 1 ? 1 : size.extents[1], true},
                 type_of<value_t<E>>, whole.size(),
                 [&](std::size_t first, std::size_t last) { return fetched_values(fusel::slice(whole, first, last)); });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
