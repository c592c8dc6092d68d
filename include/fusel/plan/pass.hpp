#pragma once

// A *pass* is the work of one kernel over one shape. It has three lists that refer to each other by number:
//
// - `code`, the kernel's graph (ir/graph.hpp), which holds no size, address or host value;
// - `parameters`, the host values that the graph's `op::parameter` nodes stand for, and `maps`, the host's copy of
//   its index arithmetic (both in plan/indexing.hpp);
// - `accesses`, which say which array each load and store of the graph touches, and through which map.
//
// Whoever records a pass calls `read` and `write`, and adds the arithmetic between them to `code`. From the accesses
// alone, overlap.hpp then finds what overlaps, and division.hpp what each part runs and fetches. Last, the pass's
// `schedule` launches it.
//
// The *epilogue* of a pass runs once, after all positions. It computes single results from the pass's reductions.

#include <fusel/base/small_vector.hpp>
#include <fusel/plan/indexing.hpp>
#include <fusel/plan/plan_builder.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace fusel::detail {

/// One load from, or one store to, an array. All that a kernel touches is one of these, and so reaches the analysis of
/// overlaps and the exchange.
struct access {
    const array_layout* data;
    type of;
    op kind; ///< `load`, `pointer`, `own`, or that of an output
    map_id map;
    bool in_epilogue;
    value_id value = no_value; ///< of a load or a pointer

    [[nodiscard]] bool writes() const { return is_output(kind); }
    /// Whether the main pass makes it at each position, at an index of its own.
    [[nodiscard]] bool follows_positions() const { return !in_epilogue && map != no_map; }
    [[nodiscard]] bool is_pointer() const { return kind == op::pointer || kind == op::own; }
    /// The elements of the array, as this access types them.
    [[nodiscard]] std::int64_t elements() const { return static_cast<std::int64_t>(data->bytes() / size_of(of)); }
    [[nodiscard]] interval held(std::size_t part) const { return data->held(part, size_of(of)); }
    bool operator==(const access&) const = default;
};

/// Where a store goes.
struct place {
    const array_layout* data;
    type of;
    map_id map;
    value_id condition = no_value;
};

/// For each axis of a pass, the axis of the expression that it runs along.
using axis_order = std::array<std::size_t, max_rank>;
inline constexpr axis_order same_order{0, 1, 2, 3, 4, 5, 6, 7};

/// Where an expression is being recorded: an index along each of its axes, which have the extents `size`.
struct frame {
    coordinates at{no_map};
    const shape* size = nullptr;

    [[nodiscard]] bool in_epilogue() const { return at[0] == no_map; }
};

struct pass;
class division;

/// The kind of kernel that runs a pass.
enum class pass_family : std::uint8_t {
    plain,      ///< stores and reductions of all elements
    rows,       ///< reductions along one axis, and stores that use their results
    gemm,       ///< a contraction, such as a matrix product, and stores that use it
    scan,       ///< scans and compactions
    scatter,    ///< additions at indices that come from data
    recurrence, ///< a recurrence along one axis, and stores that use its states
};

/// How a pass is launched. Each family has one, beside its code, so that a program compiles only those that it uses.
struct pass_schedule {
    pass_family family = pass_family::plain;
    void (*launch)(pass&, division&) = nullptr; ///< a plain pass has `schedule_pass`
};

/// The roles that codegen/gemm_settings.hpp gives the axes of a contraction's pass. Any other axis is of the batch.
struct contracted_axes {
    std::size_t rows, columns; ///< a bit for each axis
    std::size_t terms;         ///< how many of the last axes
};

/// What one kernel does: stores and reductions over one shape, then an epilogue of single values.
struct pass : indexed_graph {
    plan_builder* out;
    shape size;   ///< in the order of the expression
    shape domain; ///< in the order of the pass: parts divide the first axis, and lanes lie along the last
    axis_order order = same_order;
    small_vector<access> accesses;
    pass_schedule schedule{};
    bool masked = false;               ///< a store may fall outside its part, and is then dropped
    std::size_t reduced = 0;           ///< the axis along which it reduces or runs a recurrence, if any
    bool in_columns = false;           ///< neighbours along that axis are none in memory
    bool splits_terms = false;         ///< its first axis numbers chunks of a product's terms
    std::size_t effort = 1;            ///< the elements that a position reads, if it loops
    std::span<const std::size_t> cuts; ///< the positions of each part, if an `op::own` has fixed them

    /// Of a contraction. If it has no terms, the last three axes are the rows, the columns and the terms.
    contracted_axes contracted{};

    FUSEL_DETAIL_NOINLINE pass(plan_builder& builder, const shape& extents, const axis_order& axes = same_order)
        : out(&builder) {
        run_over(extents, axes);
    }
    pass(const pass&) = delete;
    pass& operator=(const pass&) = delete;
    ~pass() = default;

    void run_over(const shape& extents, const axis_order& axes) {
        size = domain = {extents.rank, extents.extents};
        order = axes;
        for (std::size_t axis = 0; axis < size.rank; ++axis) domain.extents[axis] = size.extents[order[axis]];
    }

    [[nodiscard]] pass_family family() const { return schedule.family; }
    [[nodiscard]] const device_traits& traits(std::size_t part) const { return out->devices.traits(part); }

    /// The axes that the stores run along. A pass that stores what it has reduced has further ones.
    [[nodiscard]] shape stored() const { return domain.rank > size.rank ? shape{size.rank, domain.extents} : domain; }

    /// The positions along the first axis of the pass; none if it has no elements.
    [[nodiscard]] interval positions() const {
        return {0, domain.count() == 0 ? 0 : static_cast<std::int64_t>(domain.extents[0])};
    }

    /// Whether a GPU's loads along a long last axis lie so close together that they need no transposing, as one colour
    /// of an image's bytes does.
    [[nodiscard]] bool has_near_columns(const access& load, const device_traits& device) const {
        const std::size_t last = domain.rank - 1;
        const auto step = static_cast<std::size_t>(std::abs(maps[load.map].interior.steps[last]));
        const bool is_long = domain.extents[last] >= tuning::tile_columns;
        return device.gpu_schedule && !load.writes() && is_long && step * size_of(load.of) <= tuning::near_column_bytes;
    }

    coordinates pass_coordinates() {
        coordinates at{};
        for (std::size_t axis = 1; axis < domain.rank; ++axis) at[axis] = position(axis, domain.extents[axis]);
        return at;
    }

    /// All positions of the pass.
    FUSEL_DETAIL_NOINLINE frame everywhere() {
        frame all{{}, &size};
        for (std::size_t axis = 0; axis < size.rank; ++axis) all.at[order[axis]] = position(axis, domain.extents[axis]);
        return all;
    }

    /// Has the parts run these positions, unless they are bound to others already.
    bool follow(std::span<const std::size_t> offsets) {
        if (cuts.empty()) cuts = offsets;
        return std::equal(cuts.begin(), cuts.end(), offsets.begin());
    }

    /// `kind` is `load`, `pointer` or `own`.
    FUSEL_DETAIL_NOINLINE value_id read(op kind, const array_layout& data, type of, map_id map,
                                        bool in_epilogue = false) {
        for (const access& known : accesses)
            if (known == access{&data, of, kind, map, in_epilogue, known.value}) return known.value;
        const value_id value =
            code.add({.kind = kind, .of = of, .in = {index_of(map), no_value, no_value}, .slot = accesses.size()});
        accesses.push_back({&data, of, kind, map, in_epilogue, value});
        return value;
    }

    /// Adds an output, and returns it for a scan to complete.
    FUSEL_DETAIL_NOINLINE node& write(op kind, const place& target, value_id value) {
        code.outputs.push_back({.kind = kind,
                                .of = target.of,
                                .in = {value, index_of(target.map), target.condition},
                                .slot = accesses.size()});
        accesses.push_back({target.data, target.of, kind, target.map, kind == op::result});
        return code.outputs.back();
    }

    value_id zero(type of) { return code.convert(code.constant(type::i32, 0), of); }

    /// The conjunction of two conditions, of which `no_value` always holds.
    value_id both_true(value_id a, value_id b) {
        if (a == no_value) return b;
        if (b == no_value) return a;
        return code.apply(*interned<conjunction>(), type::boolean, a, b);
    }
};

} // namespace fusel::detail
