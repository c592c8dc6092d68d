#pragma once

// A header declares what templates and users call, and the `.ipp` file beside it has the bodies. They are inline unless
// FUSEL_COMPILED is defined; then only <fusel/implementation.hpp> includes them.
#ifdef FUSEL_COMPILED
#define FUSEL_DETAIL_API
#else
#define FUSEL_DETAIL_API inline
#endif

// `COLD` marks code that runs once a kernel or once an error: optimising it for speed would only cost compile time.
// `APART` marks code that would otherwise be copied into each of a user's statements.
#if defined(__GNUC__)
#define FUSEL_DETAIL_COLD [[gnu::cold, gnu::noinline]]
#define FUSEL_DETAIL_APART [[gnu::noinline]]
#else
#define FUSEL_DETAIL_COLD
#define FUSEL_DETAIL_APART
#endif

// An exception is caught in another module than the one that threw it only if both see its type.
#if defined(__GNUC__) && !defined(_WIN32)
#define FUSEL_DETAIL_VISIBLE [[gnu::visibility("default")]]
#else
#define FUSEL_DETAIL_VISIBLE
#endif
