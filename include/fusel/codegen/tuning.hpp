#pragma once

// The tuned figures, apart from the kernels that use them. `docs/drivers.md` gives the reasons. A *pack* is a run of
// neighbouring elements that a work-item loads at once, and a *patch* is all the elements of one work-item in a tile.

#include <cstddef>
#include <cstdint>

namespace fusel::detail::tuning {

// All kernels

/// The work-items of a group on a GPU.
inline constexpr std::size_t gpu_group = 256;
/// What one load instruction of a GPU moves.
inline constexpr std::size_t gpu_pack_bytes = 16;
/// The work-items that keep one compute unit of a GPU busy.
inline constexpr std::size_t gpu_items_per_unit = 2048;
/// The fewest elements that repay waking a core of a CPU.
inline constexpr std::size_t cpu_chunk_elements = 16384;
/// The most work-groups for each core of a CPU.
inline constexpr std::size_t cpu_chunks_per_unit = 16;
/// The elements that a position with a loop or a branch is taken to cost.
inline constexpr std::size_t control_flow_effort = 256;

// The choice of what to store. Work is counted in instructions on one `float`.

/// The work that a GPU does in the time that it moves one byte of its memory.
inline constexpr double gpu_work_per_byte = 10;
/// The work that a CPU does in the time that it moves one byte of its memory.
inline constexpr double cpu_work_per_byte = 2.5;
/// The work that a GPU does in the time of one launch.
inline constexpr double gpu_launch_work = 3e7;
/// The work that a CPU does in the time of one launch.
inline constexpr double cpu_launch_work = 4e5;
/// What an exchange of halos costs for each part, as a multiple of a launch's work. The host queues four copies and
/// their events, and two more launches for the edges, and the device waits for each of them.
inline constexpr double exchange_cost_in_launches = 30;
/// The work of a load that hits the cache.
inline constexpr double load_work = 2;
/// What memory moves for one element at a random index.
inline constexpr double random_read_bytes = 32;
/// A formula of less work has no function such as `exp`.
inline constexpr double light_work = 20;
/// A formula of this much work is never computed in two kernels.
inline constexpr double heavy_work = 100;
/// The most loads that all readings of a stencil have together.
inline constexpr double most_nested_loads = 32;
/// The most nodes that further readings of one formula add to the kernels.
inline constexpr double most_repeated_nodes = 256;
/// A formula of up to this many nodes may be repeated any number of times, as a filter's source is.
inline constexpr double short_formula_nodes = 24;
/// The most nodes of one formula. Past this, the time to build a kernel grows faster than its size.
inline constexpr double most_formula_nodes = 2048;
/// The most nodes of a formula of which only some elements are read. Storing it computes the others too.
inline constexpr double most_partly_read_nodes = 2 * most_formula_nodes;
/// The longest chain of nodes in one formula. The recorder recurses along it, with about 1 KiB of stack for each.
inline constexpr std::size_t most_formula_depth = 512;
/// The most nodes of a formula that `fuse` puts together from several statements.
inline constexpr double most_forwarded_nodes = 200;
/// The nodes that a reduction or a product counts as.
inline constexpr double costly_node_size = 32;

// Windows of statements

/// A window runs once it has this many statements, as soon as its first statement comes round again.
inline constexpr std::size_t window_statements = 64;
/// The most statements of a window.
inline constexpr std::size_t most_window_statements = 768;
/// The most device memory that a window holds on to for containers that have died.
inline constexpr std::size_t most_dead_bytes = std::size_t{256} << 20U;
/// The most outputs of statements that share a kernel.
inline constexpr std::size_t most_group_outputs = 12;
/// The most outputs of a chain of element-wise statements that share a kernel. Few of those are stored.
inline constexpr std::size_t most_chain_outputs = 48;
/// The most loads of statements that share a kernel.
inline constexpr std::size_t most_group_loads = 40;
/// The most nodes of statements that share a kernel.
inline constexpr std::size_t most_group_nodes = 400;
/// How many of the latest kernels a statement may join.
inline constexpr std::uint32_t searched_groups = 8;
/// Up to this many elements, a launch takes longer than its work, so even unrelated statements share one.
inline constexpr std::size_t launch_bound_elements = 65536;

// Passes over one axis

/// A GPU's blocks start at multiples of this many elements of the target, so that its stores fill cache lines.
inline constexpr std::size_t gpu_line_elements = 32;
/// The packs of a work-item of a stencil, whose loads repeat, so that fewer distinct bytes are in flight.
inline constexpr std::size_t gpu_stencil_packs = 4;
/// The packs of a work-item of a pass that loads nothing.
inline constexpr std::size_t gpu_generating_packs = 4;
/// A work-item has only one pack if its slow functions take more work than this for one element.
inline constexpr double most_widened_work = 300;
/// The fewest positions at boundaries for which a CPU gets a kernel that expects boundaries everywhere.
inline constexpr std::int64_t least_exterior = 65536;

// Passes over several axes, which run in tiles

/// Short axes are joined until a tile has this many columns.
inline constexpr std::size_t tile_columns = 64;
/// The axes before the columns are joined until they have this many rows.
inline constexpr std::size_t tile_rows = 256;
/// The fewest work-items across a tile, or along a row that they share.
inline constexpr std::size_t least_items_across = 8;
/// The rows of a patch of packs, in a stencil or a gather.
inline constexpr std::size_t stencil_rows = 2;
/// The work-items across a stencil's tile.
inline constexpr std::size_t stencil_items_across = 32;
/// The layers of a stencil's tile.
inline constexpr std::size_t stencil_layers = 4;
/// The rows of a patch of packs, where an access is transposed.
inline constexpr std::size_t transposed_rows = 4;
/// The rows of a patch that is one column wide.
inline constexpr std::size_t column_patch_rows = 8;
/// The rows of a patch that is one column wide, in a pass that is too small to fill the device.
inline constexpr std::size_t small_patch_rows = 2;
/// The rows of a patch that is one column wide, where their loops share loads.
inline constexpr std::size_t looped_rows = 4;
/// The fewest columns for which few enough patches lie at an edge to repay code for the others.
inline constexpr std::size_t least_interior_columns = 512;
/// The rows of a patch that is one column wide, where a load is transposed.
inline constexpr std::size_t transposed_column_rows = 16;
/// A load whose elements along a row are at most this far apart is not transposed.
inline constexpr std::size_t near_column_bytes = 4;
/// The most accesses of all rows of a patch that is one column wide.
inline constexpr std::size_t patch_accesses = 64;
/// The local memory in which a tile may transpose its loads.
inline constexpr std::size_t staged_bytes = 36864;
/// The taps of a stencil whose unaligned packs would saturate the first cache.
inline constexpr std::size_t many_taps = 12;
/// A stencil of many taps has its kernel built for those of its distances that are no longer than this.
inline constexpr std::size_t fixed_distance = 16;
/// The patches of a CPU's tile.
inline constexpr std::size_t cpu_tile_items = 256;
/// The elements of a CPU's tile that has a transposed load, and takes one element at a time.
inline constexpr std::size_t cpu_transposed_tile = 4096;

// Reductions of all elements

/// What a work-item of a GPU loads before it adds to its accumulators.
inline constexpr std::size_t gpu_reduction_bytes = 64;
/// The work-groups for each compute unit, of a reduction that stores nothing.
inline constexpr std::size_t gpu_reading_groups = 16;
/// The work-groups for each compute unit, of a reduction whose pass stores too.
inline constexpr std::size_t gpu_storing_groups = 128;
/// The most blocks that a work-group takes, in a reduction whose pass stores too.
inline constexpr std::size_t gpu_storing_blocks = 4;
/// Up to this many blocks, one work-group beats a second launch.
inline constexpr std::size_t gpu_lone_group_blocks = 2;
/// The vectors that a CPU adds plainly before each compensated addition.
inline constexpr std::size_t cpu_sum_batch = 8;

// Reductions along an axis, in a kernel of their own

/// The loads of a GPU's work-item that repay merging its total with its neighbours'.
inline constexpr std::size_t axis_reduction_steps = 32;
/// The loads that a GPU's work-item may be left with, so that a small reduction fills the device.
inline constexpr std::size_t small_reduction_steps = 4;
/// The loads of a CPU's work-item that repay leaving a partial result.
inline constexpr std::size_t cpu_axis_reduction_steps = 128;
/// The work-groups for each compute unit, of a reduction down few columns.
inline constexpr std::size_t gpu_column_groups = 4;
/// The work-items across a group, of a reduction down columns.
inline constexpr std::size_t column_items_across = 32;
/// The rows that a reduction down columns takes in at once.
inline constexpr std::size_t folded_rows = 4;
/// The local memory in which a work-group merges its totals of several columns at once.
inline constexpr std::size_t merged_columns_bytes = 8192;

// Reductions along rows, within the kernel that uses their results

/// The packs of a GPU's work-item, while its row has work-items to spare.
inline constexpr std::size_t gpu_row_packs = 2;
/// The packs of a GPU's work-item, if its row has only one store.
inline constexpr std::size_t gpu_reducing_packs = 8;
/// The most of a row that a GPU's work-item keeps in registers.
inline constexpr std::size_t gpu_row_bytes = 256;
/// The most work-items that share a column.
inline constexpr std::size_t gpu_column_lanes = 8;
/// The most packs of a row that a CPU keeps in registers.
inline constexpr std::size_t cpu_row_packs = 8;

// What fuses

/// The most reductions that share a pass. More accumulators would not stay in registers.
inline constexpr std::size_t most_siblings = 8;
/// A reduction of up to this many neighbours is a loop of one work-item.
inline constexpr std::size_t short_loop = 8;
/// On a CPU, a large array's reduction of up to this many neighbours is a loop of one work-item.
inline constexpr std::size_t cpu_short_loop = 32;
/// The longest reduction that is a loop within another reduction, where that saves a temporary.
inline constexpr std::size_t nested_loop = 16;
/// The longest reduction that is a loop within another reduction, where its loads hit the cache or are coalesced.
inline constexpr std::size_t cached_loop = 64;
/// A row of up to this length is left to one work-group, however few rows there are.
inline constexpr std::size_t lone_row = 65536;
/// A column of up to this length is left to one work-group, however few columns there are.
inline constexpr std::size_t lone_column = 256;
/// The fewest elements of a plane that fill most of the tiles of a reduction along an axis.
inline constexpr std::size_t least_tiled_plane = 8192;

// Sequences of small launches

/// The fewest launches that repay a sequence's kernel and its table.
inline constexpr std::size_t least_joined_launches = 8;
/// A launch is small if it has at most this many work-groups for each compute unit.
inline constexpr std::size_t joined_groups_per_unit = 4;
/// A launch is small if each of its work-groups reads and writes at most this much, with each tap of a stencil counted.
inline constexpr std::size_t joined_group_bytes = 1048576;
/// A launch of one work-group on a CPU is small if it reads and writes at most this much.
inline constexpr std::size_t cpu_joined_bytes = 4194304;
/// What a GPU's work-item copies or fills within a sequence.
inline constexpr std::size_t joined_move_bytes = 16;
/// A sequence's kernel has this many work-groups for each of its widest launch, so that some wait ready for the next.
inline constexpr std::size_t launches_in_flight = 2;
/// It has such waiting work-groups only up to this many groups for each compute unit.
inline constexpr std::size_t waiting_groups_per_unit = 2;

// Matrix products

/// A work-item's patch loses rows until its group has this many work-items.
inline constexpr std::size_t least_product_group = 64;
/// The bytes of the factors that a work-item fetches at once.
inline constexpr std::size_t product_bytes = 128;
/// The bytes of the factors that a work-item fetches at once, if a large patch takes most of its registers.
inline constexpr std::size_t large_product_bytes = 64;
/// The fewest terms that repay a large partial result.
inline constexpr std::size_t least_product_chunk = 512;
/// A product is small if it has at most one tile of so many terms for each compute unit.
inline constexpr std::size_t small_product_terms = 512;
/// The fewest terms of a small product's chunk.
inline constexpr std::size_t small_product_chunk = 128;
/// A small product's work-group takes this many terms in the time that merging its chunks would add.
inline constexpr std::size_t terms_per_merging = 256;

/// The fewest terms that repay the largest patch of plain arithmetic, whose kernel has few work-items at once.
inline constexpr std::size_t least_deep_product = 1024;
/// The fewest rows and columns of a contraction that repay tiles.
inline constexpr std::size_t least_contraction_side = 4;
/// The fewest terms of a product that is stored, where it could be a loop within another reduction.
inline constexpr std::size_t least_stored_terms = 32;
/// The fewest rows and columns of a product that repay storing a slow factor.
inline constexpr std::size_t least_wide_product = 32;
/// The most elements of a result or a factor that is stored only to make a product quicker.
inline constexpr std::size_t most_stored_elements = std::size_t{1} << 27U;
/// The fewest results, and terms, of a reduction that is tiled only because all its results read the same terms.
inline constexpr std::size_t least_shared_terms = 256;
/// The fewest work-items for each compute unit that repay tiles, in a contraction that is no product.
inline constexpr std::size_t least_contraction_items = 128;
/// The patches of a contraction that is no product shrink until its group has this many work-items.
inline constexpr std::size_t least_reduction_group = 32;
/// The most values of all elements of a patch, in a contraction whose loop over the terms is unrolled.
inline constexpr std::size_t most_unrolled_values = 256;
/// The fewest rows and columns of a product that repay the matrix units.
inline constexpr std::size_t least_matrix_unit_side = 24;
/// The fewest terms whose saving repays the scattered stores of a symmetric product's other triangle.
inline constexpr std::size_t least_symmetric_terms = 256;

// Sparse products

/// The rows whose entries are interleaved on a GPU.
inline constexpr std::size_t sell_height = 32;
/// The most entries that a work-item loads at once.
inline constexpr std::size_t sparse_batch = 8;
/// A long row is cut into runs of this many entries.
inline constexpr std::size_t sparse_run = 64;
/// The runs that are sorted by length together.
inline constexpr std::size_t sparse_window = 16384;

// Scatters and histograms

/// The local memory in which a GPU's work-group adds first.
inline constexpr std::size_t scatter_local_bytes = 32768;
/// The local memory in which a CPU's work-group adds first.
inline constexpr std::size_t cpu_scatter_local_bytes = 1048576;
/// The rows of a GPU's work-item, in a scatter of whole rows.
inline constexpr std::size_t scatter_rows = 8;
/// The bins that a work-group caches, if it has no room for all.
inline constexpr std::size_t scatter_cache_lines = 1024;
/// The most counters of a histogram that is counted in local memory.
inline constexpr std::size_t most_local_bins = 8192;
/// A histogram of up to this many counters gets more work-groups.
inline constexpr std::size_t few_bins = 1024;
/// The work-groups for each compute unit, of a histogram with `few_bins`.
inline constexpr std::size_t gpu_tallying_groups = 32;

// Scans

/// A work-item's share of a GPU's tile.
inline constexpr std::size_t gpu_scan_item_bytes = 156;
/// The elements of a work-item of a scan with flags, which fill one `uint`.
inline constexpr std::size_t gpu_flagged_run = 31;
/// The children of a node in the tree of tiles.
inline constexpr std::size_t gpu_scan_radix = 32;
/// The elements of a CPU's tile.
inline constexpr std::size_t cpu_scan_tile = 4096;

// Recurrences

/// The work-items of a group that run the steps, one for each line of a tile. The others move the tiles.
inline constexpr std::size_t gpu_recurrence_lines = 32;
/// The most elements of a tile that one work-item moves. Their loads are all in flight at once.
inline constexpr std::size_t gpu_recurrence_run = 16;
/// A line of up to this many steps is too short for tiles.
inline constexpr std::size_t gpu_short_recurrence = 16;
/// The lines that a CPU's work-item takes together if they are neighbours in memory, to fill vectors and cache lines.
inline constexpr std::size_t cpu_neighbouring_lines = 64;
/// The lines that it takes together otherwise, so that their chains of steps overlap.
inline constexpr std::size_t cpu_distant_lines = 4;

// Sorts

/// The fewest keys for a radix sort on a GPU. Below that, a merge sort has fewer launches.
inline constexpr std::size_t gpu_radix_least = 32768;
/// The fewest keys for a radix sort on a CPU.
inline constexpr std::size_t cpu_radix_least = 256;
/// The keys of a work-item of a radix sort.
inline constexpr std::size_t gpu_radix_run = 24;
/// The most work-groups for each compute unit, of a radix sort.
inline constexpr std::size_t gpu_radix_groups = 512;
/// With up to this many work-groups for each compute unit, a pass of a radix sort needs no scan.
inline constexpr std::size_t gpu_radix_few_groups = 2;
/// The keys of a work-item of a merge sort.
inline constexpr std::size_t gpu_merge_run = 23;
/// The keys that a CPU sorts by insertion, before it merges.
inline constexpr std::size_t cpu_merge_tile = 32;
/// The most keys of a work-item that sorts lines.
inline constexpr std::size_t gpu_line_run = 33;

// Filters

/// The most rows of weights over which a filter's loop is unrolled.
inline constexpr std::size_t most_unrolled_taps = 32;
/// The columns of a CPU's patch.
inline constexpr std::size_t cpu_filter_columns = 16;

// Dense factorisations

/// The most of a panel of LU that a GPU's work-item keeps in registers.
inline constexpr std::size_t panel_item_bytes = 512;
/// The largest order at which `eigh` uses Jacobi's method. Above it, no device's kernel holds a whole matrix.
inline constexpr std::size_t largest_jacobi_order = 64;
/// The rows that one work-group updates in a reduction to tridiagonal form.
inline constexpr std::size_t reflected_rows = 8;

// Iterative solvers

/// The iterations that are planned and enqueued together.
inline constexpr std::size_t fused_iterations = 8;

} // namespace fusel::detail::tuning
