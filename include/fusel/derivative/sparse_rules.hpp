#pragma once

// The derivatives of a sparse product, and of the values that a matrix is given.
//
// A matrix's values lie in *slots*, in the order that suits its product. Given the row and the column of each slot, the
// product is `y[row] += value * x[column]`. Its adjoint is that formula transposed, so it needs no transposed matrix.

#include <fusel/algorithm/searchsorted.hpp>
#include <fusel/derivative/formula_rules.hpp>
#include <fusel/exec/statement_watcher.hpp>
#include <fusel/linalg/sparse/store.hpp>

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

namespace fusel::detail::derivative {

/// Waits. It is a template so that only the programs which take a derivative compile it.
template <class I> entry_places locate_entries(const storage& values) {
    const auto by_slot = [&] { return vector_over<I>(make_cut(*values.ctx, sizeof(I), values.offsets)); };
    vector<I> numbers = by_slot(), rows = by_slot(), columns = by_slot();
    numbers = element_index();
    storage numbered = shared(storage_of(numbers));
    numbered.pattern = values.pattern;
    const entries<I> found = entries_of<I>(numbered);

    const entry_keys code{pattern_of(values)->rows(), pattern_of(values)->cols()};
    rows = columns = -1;
    fusel::permute(rows, found.values) = code.row(found.keys);
    fusel::permute(columns, found.values) = code.column(found.keys);
    return {shared(storage_of(rows)), shared(storage_of(columns)), shared(storage_of(found.keys)),
            shared(storage_of(found.values))};
}

/// `locate_entries`.
using entry_locator = entry_places (*)(const storage& values);

/// The places of a matrix's entries, which its pattern keeps. The first call waits.
inline const entry_places& places_of(const storage& values, entry_locator locate) {
    const sparse_pattern& pattern = *pattern_of(values);
    if (const std::lock_guard lock(values.ctx->windows_mutex); pattern.places) return *pattern.places;
    std::unique_ptr<const entry_places> found;
    run_unwatched(*values.ctx, [&] { found = std::make_unique<entry_places>(locate(values)); });
    const std::lock_guard lock(values.ctx->windows_mutex);
    if (!pattern.places) pattern.places = std::move(found);
    return *pattern.places;
}

/// As `statement_watcher::sparse_values`.
inline storage values_in_slots(const storage& like, const entry_places& places, const storage& keys,
                               const storage& given, type of) {
    storage made = make_cut(*like.ctx, like.element_bytes, like.offsets);
    statement zeroing;
    zeroing.store(zeroing.elements(made, of), zeroing.constant(of, {type::i32}));
    zeroing.run();

    statement s;
    node_id slots = s.elements(places.slots, type::i64);
    if (keys.ctx) {
        const node_id entry =
            add_search(s, s.elements(places.keys, type::i64), s.elements(keys, type::i64), side::left);
        slots = add_gather(s, slots, entry, 0, boundary_rule::clamp, no_node);
    }
    prepare_scatter_add(s, of);
    const node_id place = add_gather(s, s.elements(made, of), slots, 0, boundary_rule::clamp, no_node);
    s.add_output(s.write(array_op::scatter_add, place, s.elements(given, of)));
    s.run();
    made.pattern = like.pattern;
    return made;
}

inline const storage& storage_behind(term pointer) { return *pointer.g->arrays[pointer.g->array_of(pointer.id).array]; }

/// The `pointer` node of a product's values. No other of its arrays is floating.
inline term values_of_product(term product) {
    for (const node_id pointer : product.g->arguments_of(product.node().in[1]))
        if (is_differentiable(product.with(pointer).of())) return product.with(pointer);
    return {};
}

/// Gives a statement the arrays that the adjoints of its sparse products will read.
inline void add_entry_places(statement& s, entry_locator locate) {
    for (node_id id = 0; id < s.nodes.size(); ++id) {
        if (s.nodes[id].kind != array_op::sparse_product) continue;
        const entry_places& places = places_of(storage_behind(values_of_product({&s, id})), locate);
        s.number_of(places.rows);
        s.number_of(places.columns);
    }
}

inline term sparse_product_tangent(forward_pass& tangents, term node) {
    const term x = node.input(0), values = values_of_product(node);
    const term by_vector = tangents[x] ? node.with_input(0, tangents.shaped(x)) : term{};
    if (!tangents[values]) return by_vector;

    node_id arrays = no_node;
    for (const node_id pointer : node.g->arguments_of(node.node().in[1]))
        arrays = node.g->argument(pointer == values.id ? tangents[values].id : pointer, arrays);
    return add(by_vector, node.with_input(1, node.with(arrays)));
}

inline void sparse_product_adjoint(reverse_pass& cotangents, term node, term cotangent) {
    statement& g = *node.g;
    const term flat = node.input(0), pointer = values_of_product(node);
    const storage& matrix = storage_behind(pointer);
    const sparse_pattern& pattern = *pattern_of(matrix);
    const term values = node.with(g.elements(matrix, pointer.of()));

    // The terms of the product have an axis for the slots, and another if it has several columns.
    shape of_terms = node.size(), of_x = node.size();
    of_terms.extents[0] = matrix.size();
    of_x.extents[0] = pattern.cols();
    const auto for_each_term = [&](term of_slots) { return of_slots.view({of_terms, {{{0, {}}}}}); };
    const auto gathered = [&](term source, const storage& indices) {
        const term index = for_each_term(node.with(g.elements(indices, type::i64)));
        return node.with(add_gather(g, source.id, index.id, 0, boundary_rule::clamp, source.number(0).id));
    };
    const term of_row = gathered(cotangent, pattern.places->rows);
    const term x = gathered(flat.reshape(of_x), pattern.places->columns);

    if (cotangents.is_active[flat.id]) {
        const term terms = conjugate(for_each_term(values.as(node.of()))) * of_row;
        cotangents.add(flat, transposed_gather(x, terms).reshape(flat.size()));
    }
    if (cotangents.is_active[pointer.id]) {
        const term sums = sum_along(conjugate(x) * of_row, of_terms.rank == 2 ? 0b10 : 0).reshape(values.size());
        cotangents.contributions.push_back({values.id, converted(sums, values.of()).id});
    }
}

} // namespace fusel::detail::derivative
