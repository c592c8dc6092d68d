#pragma once

#include <fusel/base/push_macros.inc>

#include <fusel/expr/views/transpose.hpp>
#include <fusel/io/file_name.hpp>
#include <fusel/io/matrix_market_format.hpp>
#include <fusel/linalg/sparse_matrix.hpp>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <utility>
#include <vector>

// Matrix Market files, of every field, symmetry and layout. All of these wait, and throw `invalid_argument`, with the
// file and the line. Under MPI every rank reads the file, and the first writes it.
namespace fusel {
namespace detail {

template <class T> T value_in(const market_entries& file, std::size_t k) {
    if constexpr (complex_element<T>)
        return T(std::complex(file.real[k], file.is_complex ? file.imag[k] : 0));
    else
        return static_cast<T>(file.real[k]);
}

template <class E> market_entries fetched_values(const E& values) {
    market_entries some;
    for (const value_t<E> x : fusel::to_host(values)) {
        some.real.push_back(std::real(x));
        some.imag.push_back(std::imag(x));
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
[[nodiscard]] sparse_matrix<T> load_matrix_market(const context& ctx, const detail::file_name& path) {
    using namespace detail;
    market_entries file = read_market(path.text, ctx, type_of<T>);
    check_sparse_size(ctx, file.rows, file.cols);
    const entry_keys code{file.rows, file.cols};
    index_list keys;
    std::vector<T> values;
    for (std::size_t k = 0; k < file.real.size(); ++k) {
        if (file.is_dense && value_in<T>(file, k) == T{}) continue;
        keys.push_back(code.of(file.i[k], file.j[k]));
        values.push_back(value_in<T>(file, k));
    }
    file = {};
    return sparse_matrix<T>(store_rows(ctx, code, assemble(entries<T>{{ctx, keys}, vector<T>(ctx, values)}, code)));
}

/// The same as a dense matrix, or as a vector if it has one row or one column. A container takes the shape, and a view
/// must have it. After an error the target has its old values.
template <writable_expression Target>
    requires detail::market_array<Target>
void load_matrix_market(const detail::file_name& path, Target&& target) {
    using namespace detail;
    using value = value_t<Target>;
    const context ctx = context_for(target);
    const market_entries file = read_market(path.text, ctx, type_of<value>);
    const shape size{2, {file.rows, file.cols}};
    if (!is_countable(size) || (rank_of<Target> == 1 && file.rows != 1 && file.cols != 1))
        fail<invalid_argument>({"cannot load ", path.text, ": the target cannot have ", to_string(size), " elements"});
    vector<value> whole(ctx, size.count());
    std::vector<std::pair<std::size_t, std::size_t>> order(file.real.size());
    for (std::size_t k = 0; k < order.size(); ++k)
        order[k] = {place_at(file.i[k]) * file.cols + place_at(file.j[k]), k};
    std::sort(order.begin(), order.end());
    std::vector<std::size_t> places;
    std::vector<value> values;
    for (const auto& [place, k] : order) {
        if (places.empty() || places.back() != place) {
            places.push_back(place);
            values.push_back(value_in<value>(file, k));
        } else {
            values.back() = static_cast<value>(values.back() + value_in<value>(file, k));
        }
    }
    if (!places.empty()) fusel::permute(whole, vector(ctx, places)) = vector<value>(ctx, values);
    try {
        if constexpr (rank_of<Target> == 1)
            target = whole;
        else
            target = fusel::reshape(whole, file.rows, file.cols);
    } catch (const size_mismatch&) {
        fail<size_mismatch>({"cannot load ", path.text, ": it has ", to_string(size), " elements, and the target ",
                             to_string(shape_of(borrow_tree(target)))});
    }
}

/// Writes the entries, with digits that give the same bits back. If it fails, an earlier file stays whole.
template <floating_element T> void save_matrix_market(const detail::file_name& path, const sparse_matrix<T>& a) {
    using namespace detail;
    const entry_keys code{a.rows(), a.cols()};
    const entries<T> whole = a.nonzeros() > 0 ? entries_of<T>(values_of(a)) : entries<T>();
    write_market(path.text, a.context(), {a.rows(), a.cols()}, type_of<T>, a.nonzeros(),
                 [&](std::size_t first, std::size_t last) {
                     market_entries some = fetched_values(fusel::slice(whole.values, first, last));
                     for (const std::int64_t key : fusel::to_host(fusel::slice(whole.keys, first, last))) {
                         some.i.push_back(code.row(key));
                         some.j.push_back(code.column(key));
                     }
                     return some;
                 });
}

/// The same for a vector or a dense matrix, as an array.
template <detail::market_array E>
    requires floating_element<value_t<E>>
void save_matrix_market(const detail::file_name& path, const E& e) {
    using namespace detail;
    const shape size = shape_of(borrow_tree(e));
    const vector<value_t<E>> whole = fusel::flatten(fusel::transpose(e));
    write_market(path.text, whole.context(), {size.extents[0], size.rank == 1 ? 1 : size.extents[1], true},
                 type_of<value_t<E>>, whole.size(),
                 [&](std::size_t first, std::size_t last) { return fetched_values(fusel::slice(whole, first, last)); });
}

} // namespace fusel

#include <fusel/base/pop_macros.inc>
