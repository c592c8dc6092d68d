#pragma once

// A scatter of structs or fixed vectors stores each of their scalars apart. Where indices are equal, the members of the
// result could then come from different elements. So a first pass scatters the positions, and thereby elects one of
// them for each place. Only the elected positions store their scalars.

#include <fusel/exec/statement.hpp>

#include <cstddef>

namespace fusel::detail {

/// Holds that election for the outputs from number `first` on, which store the scalars of one target. It does nothing
/// unless that target is a scatter. The first pass runs at once, while the caller is still building the statement.
void keep_scattered_elements_whole(statement& s, std::size_t first);

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/exec/whole_scatters.ipp>
#endif
