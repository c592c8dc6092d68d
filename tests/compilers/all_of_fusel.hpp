#pragma once

#include <fusel/fusel.hpp>
#include <fusel/interop/eigen.hpp>
#include <fusel/interop/mpi.hpp>
#include <fusel/interop/odeint.hpp>
#include <fusel/interop/ublas.hpp>

inline double some_statements(const fusel::context& ctx) {
    fusel::vector<double> x = fusel::iota(ctx, 10);
    x = max(sin(x), 0.5) + shift(x, 1);
    return fusel::sum(x);
}
