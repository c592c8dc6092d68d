#pragma once

#include <fusel/base/text.hpp>
#include <fusel/graph/array_graph.hpp>
#include <fusel/graph/node_walk.hpp>
#include <fusel/ir/function.hpp>

#include <cstddef>
#include <string>

namespace fusel::detail {

/// The index along one axis of a view's source, such as `3 + 2 * i0`.
FUSEL_DETAIL_COLD inline std::string describe_route(const view_attributes::route& route) {
    const std::size_t driver = route.driver;
    if (driver == no_axis) return concat({route.offset});
    std::string index;
    if (route.offset != 0) append(index, {route.offset, " + "});
    if (route.step != 1) append(index, {route.step, " * "});
    append(index, {"i", driver});
    return index;
}

FUSEL_DETAIL_COLD inline std::string describe_routes(const array_graph& g, node_id id) {
    const auto view = g.attributes<view_attributes>(id);
    std::string indices;
    for (std::size_t axis = 0; axis < g.shape_of(g.nodes[id].in[0]).rank; ++axis)
        append_item(indices, {describe_route(view.routes[axis])});
    return concat({"at (", indices, ")"});
}

FUSEL_DETAIL_COLD inline std::string describe_distances(const array_graph& g, node_id id) {
    const auto shift = g.attributes<shift_attributes>(id);
    std::string distances;
    for (std::size_t axis = 0; axis < g.shape_of(id).rank; ++axis) append_item(distances, {shift.distances[axis]});
    return concat({"by (", distances, ")"});
}

/// The attributes that tell a reader most about a node; empty for the kinds that their name describes.
FUSEL_DETAIL_COLD inline std::string describe_attributes(const array_graph& g, node_id id) {
    switch (g.nodes[id].kind) {
    case array_op::data:
    case array_op::pointer: {
        const array_version source = g.array_of(id);
        return concat({"array ", source.array, source.version == 0 ? "" : concat({" version ", source.version})});
    }
    case array_op::scalar: return concat({g.nodes[id].scalar()});
    case array_op::builtin: return std::string(g.attributes<builtin_attributes>(id).row->name);
    case array_op::call: return g.attributes<call_attributes>(id).callee->name;
    case array_op::view: return describe_routes(g, id);
    case array_op::shift: return describe_distances(g, id);
    case array_op::reduce: return std::string(g.attributes<reduce_attributes>(id).kind->name);
    case array_op::axis_reduce: {
        const auto details = g.attributes<reduce_attributes>(id);
        return concat({details.kind->name, " along ", std::size_t{details.axis}});
    }
    case array_op::recurrence: {
        const auto details = g.attributes<recurrence_attributes>(id);
        return concat({"state ", std::size_t{details.state}, " along ", std::size_t{details.axis}});
    }
    default: return {};
    }
}

/// One node, such as `%4 = builtin exp %3 : float 300 x 40`.
FUSEL_DETAIL_COLD inline std::string describe_node(const array_graph& g, node_id id) {
    const array_node& n = g.nodes[id];
    const std::string details = describe_attributes(g, id);
    std::string text = concat({"%", id, " = ", row_of(n.kind).name, details.empty() ? "" : " ", details});
    for (const node_id input : n.in)
        if (input != no_node) append(text, {" %", input});
    if (n.kind == array_op::argument) return text;
    return concat({text, " : ", name_of(n.of), n.shape_id == 0 ? "" : " ", to_string(g.shape_of(id))});
}

/// The graph as comments, with a line for each node that an output needs. `remark_on(id)` may add to that line.
template <class Remark> FUSEL_DETAIL_COLD std::string describe(const array_graph& g, Remark remark_on) {
    const small_vector<char> is_needed = nodes_in_use(g);
    std::string text = "// graph\n";
    for (node_id id = 0; id < g.nodes.size(); ++id)
        if (is_needed[id] != 0) append(text, {"//   ", describe_node(g, id), remark_on(id), "\n"});

    for (std::size_t k = 0; k < g.outputs.size();) {
        std::string nodes;
        for (const std::uint32_t statement = g.outputs[k].statement;
             k < g.outputs.size() && g.outputs[k].statement == statement; ++k)
            append(nodes, {" %", g.outputs[k].node});
        append(text, {"//   run", nodes, "\n"});
    }
    return text;
}

} // namespace fusel::detail
