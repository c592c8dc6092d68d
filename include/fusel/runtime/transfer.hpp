#pragma once

#include <fusel/runtime/direction.hpp>
#include <fusel/runtime/storage.hpp>

#include <atomic>
#include <cstddef>
#include <vector>

namespace fusel::detail {

inline data_use use_by_transfer(direction way, bool moves_all) {
    if (way == direction::down) return data_use::read;
    return moves_all ? data_use::overwrite : data_use::change;
}

/// Moves those bytes of `data` from `first` on that this process has to or from the host, and waits.
void transfer_own(direction way, const storage& data, std::size_t first, void* host, std::size_t bytes);

/// The same with all of those bytes, which every process has or gets.
void transfer(direction way, const storage& data, std::size_t first, void* host, std::size_t bytes);

inline void download(const storage& data, std::size_t first, void* host, std::size_t bytes) {
    transfer(direction::down, data, first, host, bytes);
}

/// Downloads element `i`, or takes it from the host's copy of its neighbours; see `read_ahead.hpp`.
void download_element(const storage& data, std::size_t i, void* host);

inline void upload(const storage& data, std::size_t first, const void* host, std::size_t bytes) {
    transfer(direction::up, data, first, const_cast<void*>(host), bytes); // it is only read
}

/// A byte of a device may be any number, and a `bool` of the host must be 0 or 1.
inline void make_bools(void* bytes, std::size_t n) {
    for (auto *at = static_cast<unsigned char*>(bytes), *end = at + n; at != end; ++at) *at = *at != 0 ? 1 : 0;
}

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/transfer.ipp>
#endif
