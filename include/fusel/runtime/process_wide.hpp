#pragma once

#include <fusel/base/config.hpp>

#include <cstdint>

namespace fusel::detail {

/// What a process has one of, however many of its modules use fusel, and whatever symbols they hide.
enum class singleton : std::uint8_t {
    process,
    default_context,
    bandwidths,
    gemm_library,
    vex_registry,
    vex_context,
    vex_locks,
    vex_preludes,
    count
};

/// The object, which `make` gives on first use. It is never destroyed, so static destructors may use it.
void* process_wide(singleton which, void* (*make)());

template <class T> T& process_wide(singleton which) {
    return *static_cast<T*>(process_wide(which, []() -> void* { return new T(); }));
}

/// Keeps the calling module from being unloaded, since something that may outlive it has the address of its code.
void pin_module();

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/process_wide.ipp>
#endif
