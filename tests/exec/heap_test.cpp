// It replaces operator new, and so is a program of its own.
#include "support/fixture.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local std::size_t heap_allocations = 0;
} // namespace

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    ++heap_allocations;
    return std::malloc(bytes + 1);
}
void* operator new(std::size_t bytes) {
    if (void* memory = operator new(bytes, std::nothrow)) return memory;
    throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

TEST_CASE("a warm statement allocates nothing on the heap") {
    const fusel::context ctx = each_context();
    fusel::vector<float> x(ctx, 1000, 1.0F), y(ctx, 1000);
    fusel::matrix<float> a(ctx, 30, 32, 1.0F);
    float total = 0;
    const auto statements = [&](float k) {
        y = k * x + y;
        a = a / sum(a, fusel::axis(1), fusel::keepdims);
        x = shift(x, 1, fusel::boundary::periodic);
        fusel::inclusive_scan(x, y);
        total = fusel::dot(x, y);
    };
    statements(1);
    statements(2);
    const std::size_t before = heap_allocations;
    statements(3);
    const std::size_t during = heap_allocations - before;
    CHECK(during == 0);
    CHECK(total == 500500);
}
