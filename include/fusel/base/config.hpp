#pragma once

#include <fusel/version.hpp>

// A header declares what templates and users call, and the `.ipp` file beside it has the bodies. They are inline unless
// FUSEL_COMPILED is defined; then only <fusel/implementation.hpp> includes them.
#ifdef FUSEL_COMPILED
#define FUSEL_DETAIL_API
#else
#define FUSEL_DETAIL_API inline
#endif

// `COLD` marks code that runs once a kernel or once an error: optimising it for speed would only cost compile time.
// `NOINLINE` marks code that would otherwise be copied into each of a user's statements.
// Where each source file compiles it again, GCC leaves cold code unoptimised.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(FUSEL_COMPILED)
#define FUSEL_DETAIL_COLD [[gnu::cold, gnu::noinline, gnu::optimize("O0")]]
#define FUSEL_DETAIL_NOINLINE [[gnu::noinline]]
#elif defined(__GNUC__)
#define FUSEL_DETAIL_COLD [[gnu::cold, gnu::noinline]]
#define FUSEL_DETAIL_NOINLINE [[gnu::noinline]]
#else
#define FUSEL_DETAIL_COLD
#define FUSEL_DETAIL_NOINLINE
#endif

// An exception is caught in another module than the one that threw it only if both see its type.
#if defined(__GNUC__) && !defined(_WIN32)
#define FUSEL_DETAIL_VISIBLE [[gnu::visibility("default")]]
#else
#define FUSEL_DETAIL_VISIBLE
#endif

// For the small functions that exist once for each type of expression, and so have long names. Unoptimised, each gets
// sections of its name, and MinGW's assembler 2.40 takes only 10 MB of such names in a file.
#if defined(__MINGW32__) && !defined(__OPTIMIZE__)
#define FUSEL_DETAIL_NO_SYMBOL [[gnu::always_inline]] inline
#else
#define FUSEL_DETAIL_NO_SYMBOL
#endif

// Applies a macro to each of C++'s compound assignments.
#define FUSEL_DETAIL_EACH_COMPOUND(X) X(+=) X(-=) X(*=) X(/=) X(%=) X(&=) X(|=) X(^=) X(<<=) X(>>=)

// Ends the declaration of what is a mistake to call, on the same line, and has the compiler say why. A function that
// returns `auto` takes `FUSEL_DETAIL_REFUSED` of refusal.hpp.
#if defined(__cpp_deleted_function) && defined(__clang__)
#define FUSEL_DETAIL_DELETED(reason)                                                                                   \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"") =                      \
        delete (reason)_Pragma("clang diagnostic pop")
#else
#define FUSEL_DETAIL_DELETED(reason) = delete
#endif
