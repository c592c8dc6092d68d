#pragma once

#include <fusel/base/config.hpp>

// Whether this is part of a program, not of a shared library, whose runtime can end one module before the others.
#if defined(__GLIBC__) && defined(__GLIBCXX__) && (defined(__PIE__) || !defined(__PIC__))
#define FUSEL_DETAIL_ENDS_PROGRAM
#include <cxxabi.h>
#endif

namespace fusel::detail {

#ifdef FUSEL_DETAIL_ENDS_PROGRAM
/// The symbol whose address names this module to the C++ runtime. It has another name in C++, because g++ declares
/// `__dso_handle` itself at the first static with a destructor, and then refuses a second declaration.
[[gnu::visibility("hidden")]] extern void* module_handle __asm__("__dso_handle");
#endif

/// Waits for all queues, and says whether a container still holds data. In the child of a fork it does neither.
bool drain_before_exit(bool ends_program);

/// A driver's compiler makes its statics at their first use, so they die before any `atexit` function or older
/// static of the program. The main thread's `thread_local` objects die earlier still.
///
/// A static destructor that needs a new kernel would crash in that compiler. So if containers outlive `main`, the
/// program's destructors are run now, in their usual order, while every library is still whole.
template <bool EndsProgram> struct exit_sentinel {
    ~exit_sentinel() {
        [[maybe_unused]] const bool has_survivors =
            drain_before_exit(EndsProgram); // a library's may be that of any thread
#ifdef FUSEL_DETAIL_ENDS_PROGRAM
        if (EndsProgram && has_survivors) __cxxabiv1::__cxa_finalize(static_cast<void*>(&module_handle));
#endif
    }

    static bool post() {
        thread_local const exit_sentinel main_thread;
        return true;
    }
};

#ifdef FUSEL_DETAIL_ENDS_PROGRAM
inline const bool program_is_watched = exit_sentinel<true>::post();
#else
inline const bool library_is_watched = exit_sentinel<false>::post();
#endif

} // namespace fusel::detail

#ifndef FUSEL_COMPILED
#include <fusel/runtime/exit.ipp>
#endif
