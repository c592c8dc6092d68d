#pragma once

// Enough to declare a function that takes or returns arrays. It includes nothing of OpenCL or Boost.

#include <cstddef>

namespace fusel {

class context;

template <class T, std::size_t Rank> class any_expression;
template <class T, std::size_t Rank> class array_ref;

} // namespace fusel
