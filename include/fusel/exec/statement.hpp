#pragma once

#include <fusel/exec/indexing.hpp>
#include <fusel/runtime/storage.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace fusel::detail {

/// One load from, or one store to, a storage.
struct access {
    const storage* data;
    type of;
    op kind; ///< `load`, `pointer`, `own`, or that of an output
    map_id map;
    bool in_epilogue;
    value_id value = no_value; ///< of a load or a pointer

    [[nodiscard]] bool writes() const { return kind >= op::store; }
    [[nodiscard]] bool is_pointer() const { return kind == op::pointer || kind == op::own; }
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
struct statement : indexed_graph {
    context_state* ctx = nullptr;
    shape domain;          ///< in the order of the pass: parts divide the first axis, and lanes lie along the last
    bool reversed = false; ///< that is the reverse of the expression's order, as a column-major matrix needs
    std::vector<access> accesses;
    bool tracing = false;                           ///< the graph is a function's, so host values become constants
    bool masked = false;                            ///< as in `variant`
    std::size_t reduced = 0;                        ///< the axis of an axis reduction
    std::size_t effort = 1;                         ///< the elements that a position reads, if it loops
    const std::vector<std::size_t>* cuts = nullptr; ///< the positions of each part, if an `op::own` has fixed them

    /// The result of work that had to run first, known again by its statement or by a serial number.
    struct prerequisite {
        std::shared_ptr<const storage> result;
        std::shared_ptr<const statement> source{};
        std::uint64_t serial = 0;
    };
    std::vector<prerequisite> prerequisites;
    std::vector<std::pair<std::uint64_t, value_id>> joined; ///< the reductions of the pass, by their serial numbers

    statement(context_state* owner, const shape& size, bool reverse = false) : ctx(owner) {
        accesses.reserve(8);
        run_over(size, reverse);
    }

    void run_over(const shape& size, bool reverse) {
        reversed = reverse && size.rank > 1;
        domain = reversed ? size.reversed() : size;
    }

    /// The shape, in the expression's order.
    [[nodiscard]] shape size() const { return reversed ? domain.reversed() : domain; }

    /// The positions along the first axis of the pass; none if it has no elements.
    [[nodiscard]] interval positions() const {
        return {0, domain.count() == 0 ? 0 : static_cast<std::int64_t>(domain.extents[0])};
    }

    coordinates pass_coordinates() {
        coordinates at{};
        for (std::size_t axis = 1; axis < domain.rank; ++axis) at[axis] = position(axis, domain.extents[axis]);
        return at;
    }

    /// Has the parts run these positions, unless they are bound to others already.
    bool follow(const std::vector<std::size_t>& offsets) {
        if (cuts == nullptr) cuts = &offsets;
        return *cuts == offsets;
    }

    /// `kind` is `load`, `pointer` or `own`.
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
        for (std::uint16_t k = 0; (kind == op::store || kind == op::result) && is_linear(target.map) &&
                                  k < std::min<std::size_t>(accesses.size(), UINT16_MAX);
             ++k)
            if (accesses[k] ==
                access{target.data, target.of, op::load, target.map, kind == op::result, accesses[k].value})
                code.outputs.back().shares = static_cast<std::uint16_t>(k + 1);
        accesses.push_back({target.data, target.of, kind, target.map, kind == op::result});
        return code.outputs.back();
    }

    /// The result of the same work, if that has run for this statement.
    [[nodiscard]] const storage* result_of(const statement& inner) const {
        for (const prerequisite& earlier : prerequisites)
            if (earlier.source && earlier.source->same_work(inner)) return earlier.result.get();
        return nullptr;
    }

    [[nodiscard]] const storage* result_of(std::uint64_t serial) const {
        for (const prerequisite& earlier : prerequisites)
            if (earlier.serial == serial) return earlier.result.get();
        return nullptr;
    }

    /// The storage that `compute` gives, which runs once for each serial number.
    template <class Compute> const storage& once(std::uint64_t serial, Compute compute) {
        const storage* known = result_of(serial);
        return known != nullptr ? *known : keep({std::make_shared<const storage>(compute()), nullptr, serial});
    }

    const storage& keep(prerequisite done) { return *prerequisites.emplace_back(std::move(done)).result; }

private:
    /// Whether two statements compute the same from the same.
    [[nodiscard]] bool same_work(const statement& other) const {
        const auto same_bits = [](const parameter& a, const parameter& b) { return a.bits == b.bits; };
        return domain == other.domain && reversed == other.reversed && reduced == other.reduced && code == other.code &&
               accesses == other.accesses &&
               std::equal(parameters.begin(), parameters.end(), other.parameters.begin(), same_bits);
    }
};

} // namespace fusel::detail
