#pragma once

// The index arithmetic of a pass is kept twice. The kernel's graph has it as nodes, with its offsets and extents as
// parameters. The host has an `index_map` for each such node, with the numbers, so that it can tell which elements an
// access touches. Each function here adds both, and returns the map's id.

#include <fusel/base/equal_pairs.hpp>
#include <fusel/base/small_vector.hpp>
#include <fusel/ir/graph.hpp>
#include <fusel/ir/index_map.hpp>
#include <fusel/ir/interned.hpp>
#include <fusel/ir/shape.hpp>

#include <array>
#include <cstring>
#include <vector>

namespace fusel::detail {

/// A host value that a kernel gets as an argument.
struct parameter {
    std::uint64_t bits = 0;
    bool is_scalar = false; ///< `bits` numbers one of the statement's scalars
    value_id value = no_value;
    const std::int64_t* by_part = nullptr; ///< of an index that differs from part to part
};

/// One index for each axis.
using coordinates = std::array<map_id, max_rank>;

/// A graph with its host values, and the host's copy of its index arithmetic. Equal maps are made once.
struct indexed_graph {
    graph code;
    small_vector<parameter, 24> parameters;
    index_maps maps;

    indexed_graph() {
        maps.push_back(
            {.kind = op::position, .value = code.add({.kind = op::position, .of = type::index}), .interior = {0, {1}}});
    }

    [[nodiscard]] value_id index_of(map_id map) const { return map == no_map ? no_value : maps[map].value; }
    [[nodiscard]] bool is_linear(map_id map) const { return map == no_map || maps[map].linear; }
    [[nodiscard]] bool is_from_data(map_id map) const { return map != no_map && maps[map].from_data; }

    FUSEL_DETAIL_NOINLINE value_id add_parameter(type of, std::uint64_t bits, bool is_scalar = false) {
        const value_id value = code.add({.kind = op::parameter, .of = of, .slot = parameters.size()});
        parameters.push_back({bits, is_scalar, value});
        return value;
    }

    value_id add_index(type of, std::int64_t index) { return add_parameter(of, static_cast<std::uint64_t>(index)); }

    /// An index that is `values[d]` on part `d`.
    value_id add_by_part(const std::vector<std::int64_t>& values) {
        for (const parameter& known : parameters)
            if (known.by_part == values.data()) return known.value;
        const value_id value = add_index(type::index, 0);
        parameters.back().by_part = values.data();
        return value;
    }

    /// The position along an axis of the pass.
    FUSEL_DETAIL_NOINLINE map_id position(std::size_t axis, std::size_t extent) {
        if (axis == 0) return position_map;
        index_map map{.kind = op::position,
                      .own = {static_cast<std::int64_t>(axis), 0},
                      .extent = static_cast<std::int64_t>(extent)};
        map.interior.steps[axis] = 1;
        return find_or_add(map);
    }

    /// The index of a loop within `depth` others.
    map_id counter(std::size_t depth, std::size_t extent) {
        return find_or_add({.kind = op::counter,
                            .own = {static_cast<std::int64_t>(depth), 0},
                            .extent = static_cast<std::int64_t>(extent),
                            .looped = true});
    }

    /// The index that is `index` at every position.
    FUSEL_DETAIL_NOINLINE map_id fixed(std::int64_t index) {
        return find_or_add({.kind = op::parameter, .own = {index, 0}, .interior = {index}});
    }

    /// `path.at(parent)`.
    FUSEL_DETAIL_NOINLINE map_id affine(map_id parent, affine_map path) {
        const index_map& from = maps[parent];
        if (path == affine_map{}) return parent;
        if (path.step == 0 || from.kind == op::parameter) return fixed(path.at(from.own.offset));
        if (from.kind == op::affine) return affine(from.parent, from.own.then(path));
        index_map map = derived(op::affine, parent);
        map.own = path;
        map.interior = from.interior.then(path);
        return find_or_add(map);
    }

    /// `parent`, brought within `extent` by a boundary or by `op::check`.
    FUSEL_DETAIL_NOINLINE map_id bounded(op kind, map_id parent, std::int64_t extent) {
        index_map map = derived(kind, parent);
        map.extent = extent;
        return find_or_add(map);
    }

    /// The `op::quotient` or `op::remainder` of `parent`, which is not negative.
    FUSEL_DETAIL_NOINLINE map_id divided(op kind, map_id parent, std::int64_t divisor) {
        if (divisor <= 1) return kind == op::quotient ? parent : fixed(0);
        index_map map = derived(kind, parent);
        map.extent = divisor;
        map.linear = false;
        return find_or_add(map);
    }

    FUSEL_DETAIL_NOINLINE map_id sum(map_id a, map_id b) {
        if (maps[b].kind == op::parameter) return affine(a, {maps[b].own.offset, 1});
        if (maps[a].kind == op::parameter) return affine(b, {maps[a].own.offset, 1});
        if (const map_id whole = rejoined(a, b); whole != no_map) return whole;
        if (maps[a].kind == op::sum)
            if (const map_id whole = rejoined(maps[a].other, b); whole != no_map) return sum(maps[a].parent, whole);
        index_map map = derived(op::sum, a);
        map.other = b;
        map.linear = map.linear && maps[b].linear;
        map.from_data = map.from_data || maps[b].from_data;
        map.looped = map.looped || maps[b].looped;
        map.interior = map.interior.plus(maps[b].interior);
        return find_or_add(map);
    }

    /// Where the element at these coordinates lies.
    FUSEL_DETAIL_NOINLINE map_id strided(const coordinates& at, std::size_t rank, const strides& layout) {
        if (rank == 0) return fixed(layout.offset);
        map_id index = affine(at[0], layout.outer());
        for (std::size_t axis = 1; axis < rank; ++axis) index = sum(index, affine(at[axis], {0, layout.steps[axis]}));
        return index;
    }

    /// Whether the index that `map` bounded was within the extent already.
    value_id inside(map_id map) {
        return code.add({.kind = op::inside, .of = type::boolean, .in = code.values[maps[map].value].in});
    }

    /// An index that comes from data. It must be `bounded` before it is used.
    map_id gathered(value_id index) {
        equal_pairs found;
        for (map_id id = 0; id < maps.size(); ++id)
            if (maps[id].kind == op::load && same_value(maps[id].value, index, found)) return id;
        maps.push_back({.kind = op::load, .value = index, .linear = false, .from_data = true});
        return static_cast<map_id>(maps.size() - 1);
    }

private:
    [[nodiscard]] index_map derived(op kind, map_id parent) const {
        const index_map& from = maps[parent];
        return {.kind = kind,
                .parent = parent,
                .linear = from.linear,
                .from_data = from.from_data,
                .looped = from.looped,
                .interior = from.interior};
    }

    /// The sum of the scaled quotient and remainder of one index, without the division; `no_map` for any other sum.
    map_id rejoined(map_id high, map_id low) {
        if (maps[high].kind != op::affine) return no_map;
        const bool low_is_scaled = maps[low].kind == op::affine;
        const affine_map outer = maps[high].own, inner = low_is_scaled ? maps[low].own : affine_map{};
        const index_map &quotient = maps[maps[high].parent], &remainder = maps[low_is_scaled ? maps[low].parent : low];
        if (quotient.kind != op::quotient || remainder.kind != op::remainder) return no_map;
        const bool is_one_division = quotient.parent == remainder.parent && quotient.extent == remainder.extent;
        if (!is_one_division || outer.step != inner.step * quotient.extent) return no_map;
        return affine(quotient.parent, {outer.offset + inner.offset, inner.step});
    }

    [[nodiscard]] FUSEL_DETAIL_NOINLINE bool same_value(value_id a, value_id b, equal_pairs& found) const {
        if (a == b || a == no_value || b == no_value) return a == b;
        if (found.contains(a, b)) return true;
        node x = code.values[a];
        const node& y = code.values[b];
        for (std::size_t k = 0; k < x.in.size(); ++k)
            if (!same_value(x.in.at(k), y.in.at(k), found)) return false;
        x.in = y.in;
        if (x != y) return false;
        found.add(a, b);
        return true;
    }

    FUSEL_DETAIL_NOINLINE map_id find_or_add(index_map map) {
        for (map_id id = 0; id < maps.size(); ++id) {
            const index_map& known = maps[id];
            if (known.kind == map.kind && known.parent == map.parent && known.other == map.other &&
                known.own == map.own && known.extent == map.extent)
                return id;
        }
        map.value = add_node(map);
        maps.push_back(map);
        return static_cast<map_id>(maps.size() - 1);
    }

    /// An index from data has 64 bits, whatever the sizes.
    FUSEL_DETAIL_NOINLINE value_id add_node(const index_map& map) {
        const type of = map.from_data ? type::i64 : type::index;
        if (map.kind == op::position)
            return code.add({.kind = op::position, .of = of, .slot = static_cast<std::uint64_t>(map.own.offset)});
        if (map.kind == op::counter)
            return code.add(
                {.kind = op::counter,
                 .of = of,
                 .slot = loop_slot(static_cast<std::size_t>(map.own.offset), static_cast<std::size_t>(map.extent))});
        if (map.kind == op::parameter) return add_index(of, map.own.offset);
        const value_id parent = code.convert(index_of(map.parent), of);
        value_id second = no_value, third = no_value;
        if (map.kind == op::sum) {
            second = code.convert(index_of(map.other), of);
        } else if (map.kind == op::affine) {
            second = add_index(of, map.own.offset);
            third = add_step(of, map.own.step);
        } else {
            second = add_index(of, map.extent);
        }
        return code.add({.kind = map.kind, .of = of, .in = {parent, second, third}});
    }

    /// A step of one element is a constant, so that the generator can see that lanes are neighbours.
    value_id add_step(type of, std::int64_t step) {
        if (step == 1 || step == -1) return code.constant(of, static_cast<std::uint64_t>(step));
        return add_index(of, step);
    }
};

} // namespace fusel::detail
