#pragma once

#include <fusel/ir/graph.hpp>
#include <fusel/ir/index_map.hpp>
#include <fusel/ir/shape.hpp>
#include <fusel/runtime/storage.hpp>

#include <array>
#include <cstring>
#include <memory>
#include <vector>

namespace fusel::detail {

/// A host value that a kernel gets as an argument.
struct parameter {
    std::array<std::uint64_t, 2> bits{};
    std::uint64_t serial = 0; ///< the same for all copies of one scalar in a tree; 0 for none
    value_id value = no_value;

    bool operator==(const parameter&) const = default;
};

/// One load from, or one store to, a storage.
struct access {
    const storage* data;
    type of;
    op kind; ///< `load`, `pointer`, or that of an output
    map_id map;
    bool in_epilogue;
    value_id value = no_value; ///< of a load or a pointer

    [[nodiscard]] bool writes() const { return kind >= op::store; }
    [[nodiscard]] interval held(std::size_t d) const { return data->held(d, size_of(of)); }
    bool operator==(const access&) const = default;
};

/// Where a store goes.
struct place {
    const storage* data;
    type of;
    map_id map;
    value_id condition = no_value;
};

/// Stores and reductions over one shape, then an epilogue of single values: a graph, and the arguments of one run.
///
/// It is recorded anew for each run, so recording only appends plain data. Operands, host scalars and index maps
/// that coincide are found here, because that changes the kernel; all else is left to `simplify`.
struct statement {
    context_state* ctx = nullptr;
    shape domain;
    graph code;
    std::vector<access> accesses;
    std::vector<parameter> parameters;
    std::vector<index_map> maps;
    bool tracing = false; ///< the graph is a function's, so host values become constants

    /// Results of statements that had to run first.
    struct prerequisite {
        std::shared_ptr<const statement> source;
        std::shared_ptr<const storage> result;
    };
    std::vector<prerequisite> prerequisites;

    statement(context_state* owner, const shape& extents) : ctx(owner), domain(extents) {
        code.values.reserve(16);
        accesses.reserve(8);
        maps.push_back({.kind = op::position, .value = code.add({.kind = op::position, .of = type::index})});
    }

    /// The positions of the main pass.
    [[nodiscard]] interval positions() const {
        return {0, domain.rank == 0 ? 0 : static_cast<std::int64_t>(domain.count())};
    }
    [[nodiscard]] value_id index_of(map_id map) const { return map == no_map ? no_value : maps[map].value; }
    [[nodiscard]] bool is_linear(map_id map) const { return map == no_map || maps[map].linear; }

    value_id add_parameter(type of, const void* value, std::uint64_t serial = 0) {
        if (serial != 0)
            for (const parameter& known : parameters)
                if (known.serial == serial && code.values[known.value].of == of) return known.value;
        parameter added{.serial = serial,
                        .value = code.add({.kind = op::parameter, .of = of, .slot = parameters.size()})};
        std::memcpy(added.bits.data(), value, size_of(of));
        parameters.push_back(added);
        return added.value;
    }

    /// `kind` is `load` or `pointer`.
    value_id read(op kind, const storage& data, type of, map_id map, bool in_epilogue) {
        for (const access& known : accesses)
            if (known == access{&data, of, kind, map, in_epilogue, known.value}) return known.value;
        const value_id value =
            code.add({.kind = kind, .of = of, .in = {index_of(map), no_value, no_value}, .slot = accesses.size()});
        accesses.push_back({&data, of, kind, map, in_epilogue, value});
        return value;
    }

    /// Adds an output, and returns it for a scan to complete.
    node& write(op kind, const place& target, value_id value) {
        code.outputs.push_back({.kind = kind,
                                .of = target.of,
                                .in = {value, index_of(target.map), target.condition},
                                .slot = accesses.size()});
        // Drivers spend time on each buffer argument, and allow few.
        for (std::uint16_t k = 0;
             kind == op::store && is_linear(target.map) && k < std::min<std::size_t>(accesses.size(), UINT16_MAX); ++k)
            if (accesses[k] == access{target.data, target.of, op::load, target.map, false, accesses[k].value})
                code.outputs.back().shares = static_cast<std::uint16_t>(k + 1);
        accesses.push_back({target.data, target.of, kind, target.map, kind == op::result});
        return code.outputs.back();
    }

    /// The index that is `index` at every position.
    map_id fixed(std::int64_t index) {
        return find_or_add({.kind = op::parameter, .own = {index, 0}, .interior = {index, 0}});
    }

    /// `path.at(parent)`.
    map_id affine(map_id parent, line path) {
        if (maps[parent].kind == op::affine) return affine(maps[parent].parent, maps[parent].own.then(path));
        if (path == line{}) return parent;
        const index_map& from = maps[parent];
        return find_or_add({.kind = op::affine,
                            .parent = parent,
                            .own = path,
                            .linear = from.linear,
                            .interior = from.interior.then(path)});
    }

    /// `parent`, brought within `extent` by `op::clamp`, `op::wrap` or `op::check`.
    map_id bounded(op kind, map_id parent, std::int64_t extent) {
        const index_map& from = maps[parent];
        return find_or_add(
            {.kind = kind, .parent = parent, .extent = extent, .linear = from.linear, .interior = from.interior});
    }

    /// Whether the index that `map` bounded was within the extent already.
    value_id inside(map_id map) {
        return code.add({.kind = op::inside, .of = type::boolean, .in = code.values[maps[map].value].in});
    }

    /// An index that comes from data. It must be `bounded` before it is used.
    map_id gathered(value_id index) {
        for (map_id id = 0; id < maps.size(); ++id)
            if (maps[id].kind == op::load && same_value(maps[id].value, index)) return id;
        maps.push_back({.kind = op::load, .value = index, .linear = false});
        return static_cast<map_id>(maps.size() - 1);
    }

    /// Whether two statements compute the same from the same.
    [[nodiscard]] bool same_work(const statement& other) const {
        const auto same_bits = [](const parameter& a, const parameter& b) { return a.bits == b.bits; };
        return domain == other.domain && code == other.code && accesses == other.accesses &&
               std::equal(parameters.begin(), parameters.end(), other.parameters.begin(), same_bits);
    }

private:
    [[nodiscard]] bool same_value(value_id a, value_id b) const {
        if (a == b || a == no_value || b == no_value) return a == b;
        node x = code.values[a];
        const node& y = code.values[b];
        for (std::size_t k = 0; k < x.in.size(); ++k)
            if (!same_value(x.in.at(k), y.in.at(k))) return false;
        x.in = y.in;
        return x == y;
    }

    map_id find_or_add(index_map map) {
        for (map_id id = 0; id < maps.size(); ++id) {
            const index_map& known = maps[id];
            if (known.kind == map.kind && known.parent == map.parent && known.own == map.own &&
                known.extent == map.extent)
                return id;
        }
        const value_id parent = index_of(map.parent);
        const type of = parent == no_value ? type::index : code.values[parent].of;
        map.value =
            add_parameter(of, map.kind == op::affine || map.kind == op::parameter ? &map.own.offset : &map.extent);
        value_id step = no_value;
        if (map.kind == op::affine)
            step = map.own.step == 1 || map.own.step == -1 ? code.constant(of, static_cast<std::uint64_t>(map.own.step))
                                                           : add_parameter(of, &map.own.step);
        if (map.kind != op::parameter)
            map.value = code.add({.kind = map.kind, .of = of, .in = {parent, map.value, step}});
        maps.push_back(map);
        return static_cast<map_id>(maps.size() - 1);
    }
};

} // namespace fusel::detail
