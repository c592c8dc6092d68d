#include "support/grids.hpp"
#include "support/sparse.hpp"

#include <fusel/interop/mpi.hpp>
#include <fusel/runtime/context_state.hpp>

#include <future>

namespace {

namespace mpi = fusel::mpi;

int world(int (*ask)(MPI_Comm, int*)) {
    int answer = 0;
    ask(MPI_COMM_WORLD, &answer);
    return answer;
}

bool is_last_rank() { return world(MPI_Comm_rank) == world(MPI_Comm_size) - 1; }

bool same_on_all_ranks(double value) {
    std::array<double, 2> extremes{value, -value};
    MPI_Allreduce(MPI_IN_PLACE, extremes.data(), 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return extremes[0] == -extremes[1];
}

/// The second difference of a line, from this rank's rows alone. The last rank's may get a wrong column.
fusel::sparse_matrix<double> line_from_own_rows(const fusel::context& ctx, int n, int spoil = 0) {
    const mpi::own_positions own = mpi::own_range(ctx, n);
    std::vector<int> starts{0}, columns;
    std::vector<double> values;
    for (int row = static_cast<int>(own.first); row < static_cast<int>(own.last); ++row) {
        for (int col = std::max(row - 1, 0); col <= std::min(row + 1, n - 1); ++col) {
            columns.push_back(col + (row == n - 1 ? spoil : 0));
            values.push_back(col == row ? 2 : -1);
        }
        starts.push_back(static_cast<int>(columns.size()));
    }
    return mpi::from_own_rows<double>(ctx, n, n, starts, columns, values);
}

/// Passes everything on, and counts the collective steps.
struct counting_transport : fusel::detail::transport {
    std::unique_ptr<transport> inner;
    int collectives = 0;

    void deliver(std::span<const fusel::detail::message> m) override { inner->deliver(m); }
    void gather(std::span<const fusel::detail::message> m, int root, std::size_t total) override {
        count()->gather(m, root, total);
    }
    void broadcast(int root, std::span<std::byte> bytes) override { count()->broadcast(root, bytes); }
    void add_up(std::span<std::int64_t> numbers) override { count()->add_up(numbers); }
    void agree(const std::exception_ptr& failure, std::size_t size) override { count()->agree(failure, size); }

    transport* count() {
        ++collectives;
        return inner.get();
    }
};

} // namespace

TEST_CASE("the ranks of a node divide its devices, and agree on measured weights") {
    const fusel::context ctx = mpi::make_context(MPI_COMM_WORLD, fusel::filter::count(1));
    REQUIRE(std::cmp_equal(ctx.size(), world(MPI_Comm_size)));
    for (std::size_t d = 0; d < ctx.size(); ++d) {
        CHECK(ctx.is_local(d) == std::cmp_equal(d, world(MPI_Comm_rank)));
        CHECK((same_on_all_ranks(ctx.weights()[d]) && ctx.weights()[d] == ctx.weights()[0]));
    }
    const fusel::detail::device_list five(5), two(2);
    CHECK(fusel::detail::divide_devices(five, 0, 2).devices.size() +
              fusel::detail::divide_devices(five, 1, 2).devices.size() ==
          5);
    CHECK((fusel::detail::divide_devices(two, 1, 3).sharers == 2 &&
           fusel::detail::divide_devices(two, 2, 3).sharers == 1));
}

TEST_CASE("each rank fills and reads only its own share, and reductions give all the same bits") {
    const fusel::context ctx = each_context();
    const auto values = random_values<double>(100003, 1);
    const std::size_t before = ctx.stats().bytes_in_use;
    fusel::vector<double> x(ctx, values.size());
    const mpi::own_positions own = mpi::own_range(x);
    CHECK(ctx.stats().bytes_in_use - before == own.size() * sizeof(double));
    mpi::write_own(std::span(values).subspan(own.first, own.size()), x);
    check_elements(x, values);
    CHECK((same_on_all_ranks(fusel::sum(x)) && same_on_all_ranks(fusel::norm_2(x))));
    x = reverse(x);
    CHECK(mpi::read_own(x) ==
          tabulate(own.size(), [&](std::size_t k) { return values[values.size() - 1 - own.first - k]; }));

    fusel::matrix<int> a(ctx, 20, 9);
    const mpi::own_positions rows = mpi::own_range(a);
    const auto mine = tabulate(9 * rows.size(), [&](std::size_t k) { return entry(rows.first + k / 9, k % 9); });
    mpi::write_own(mine, a);
    check_rows(a, 20, 9, entry);
    CHECK(mpi::read_own(a) == mine);
}

TEST_CASE("a sparse matrix is built from each rank's own rows") {
    const fusel::context ctx = each_context();
    const auto a = line_from_own_rows(ctx, 100);
    CHECK(a.nonzeros() == 298);
    fusel::vector<double> x;
    CHECK(fusel::cg(a, fusel::vector<double>(ctx, 100, 2), x, {.tolerance = 1e-12}, fusel::jacobi(a)).converged);
    check_elements(x, tabulate(100, [](std::size_t i) { return (i + 1.0) * (100.0 - i); }), 1e-9);
    check_elements(a.transposed() * x, std::vector<double>(100, 2), 1e-6);
}

TEST_CASE("an iteration exchanges its boundary, and a statement's reductions share one collective") {
    const fusel::context ctx = mpi::make_context(MPI_COMM_WORLD, fusel::equal_weights);
    auto spy = std::make_unique<counting_transport>();
    const int& collectives = spy->collectives;
    spy->inner = std::move(state_of(ctx).network);
    state_of(ctx).network = std::move(spy);
    const auto bytes_of_a_step = [&](std::size_t side) {
        const auto a = grid_matrix<double>(side).on(ctx);
        fusel::vector<double> p(ctx, side * side, 1), q = p;
        fusel::scalar<double> pq(ctx), top(ctx);
        const auto step = std::tuple(a * p, fusel::lazy::dot(p, a * p), fusel::lazy::max(p));
        fusel::tie(q, pq, top) = step; // the ranks agree on each build
        const std::size_t bytes = ctx.stats().bytes_exchanged;
        const int before = collectives;
        fusel::tie(q, pq, top) = step;
        CHECK(collectives - before == (ctx.size() > 1 ? 1 : 0));
        const std::size_t moved = ctx.stats().bytes_exchanged - bytes;
        CHECK(pq.get() == 4.0 * side);
        return moved;
    };
    const std::size_t small = bytes_of_a_step(96), large = bytes_of_a_step(4 * 96);
    CHECK(large <= 4 * small);
    CHECK(small <= 4 * 96 * sizeof(double) + 64); // two products, each with two neighbours
}

TEST_CASE("an intercommunicator is refused, and its merged form makes a context") {
    if (world(MPI_Comm_size) < 2) {
        SUCCEED("one rank makes no two groups");
        return;
    }
    const int side = world(MPI_Comm_rank) % 2;
    MPI_Comm half = MPI_COMM_NULL, bridge = MPI_COMM_NULL, merged = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - side, 0, &bridge);
    check_error<fusel::invalid_argument>([&] { return mpi::make_context(bridge); },
                                         {"intercommunicator", "MPI_Intercomm_merge"});
    MPI_Intercomm_merge(bridge, side, &merged);
    const fusel::context ctx = mpi::make_context(merged, devices(1), fusel::equal_weights);
    CHECK(fusel::sum(fusel::vector<int>(ctx, 100, 2)) == 200);
    for (MPI_Comm* communicator : {&half, &bridge, &merged}) MPI_Comm_free(communicator);
}

TEST_CASE("threads use a context in turn if MPI allows it, and are refused if not", "[threads_in_turn]") {
    const fusel::context ctx = each_context();
    const fusel::vector<int> x(ctx, 100, 2);
    const auto on_other_thread = [](const auto& action) { return std::async(std::launch::async, action).get(); };
    const auto total = [&] { return fusel::sum(x); };
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level >= MPI_THREAD_SERIALIZED) {
        CHECK(on_other_thread(total) == 200);
    } else {
        const auto make = [] { return mpi::make_context(MPI_COMM_WORLD); };
        check_error<fusel::invalid_argument>([&] { on_other_thread(total); }, {"MPI_THREAD_SERIALIZED"});
        check_error<fusel::invalid_argument>([&] { on_other_thread(make); }, {"MPI_THREAD_SERIALIZED"});
    }
    CHECK(total() == 200);
}

TEST_CASE("long messages are split") {
    const fusel::context ctx = mpi::make_context(MPI_COMM_WORLD, fusel::equal_weights);
    dynamic_cast<fusel::detail::mpi_transport&>(*state_of(ctx).network).largest_message = 7;
    const auto values = random_values<int>(1000, 1);
    const fusel::vector<int> x(ctx, values);
    check_elements(reverse(x), std::vector(values.rbegin(), values.rend()));
    CHECK(fusel::sum(x) == std::accumulate(values.begin(), values.end(), 0));
}

TEST_CASE("ranks exchange blocks that no relay can hold") {
    const fusel::context ctx = mpi::make_context(MPI_COMM_WORLD, fusel::filter::count(1));
    const std::int64_t n = 4500; // on three ranks, a ninth of the matrix has over 16 MiB
    const fusel::matrix<std::int64_t> a = reshape(fusel::iota(ctx, n * n), n, n);
    const fusel::matrix<std::int64_t> b = transpose(a);
    check_elements(b, tabulate(n * n, [&](std::int64_t k) { return k % n * n + k / n; }));
}

TEST_CASE("a failure on one rank is raised on all, and the context works on") {
    const fusel::context ctx = each_context();
    const bool fails = is_last_rank();
    check_error<fusel::no_device>([&] { return mpi::make_context(MPI_COMM_WORLD, devices(fails ? 0 : 1)); });
    check_error<fusel::no_device>(
        [&] { return mpi::make_context(MPI_COMM_WORLD, fusel::filter::name(fails ? "no such" : "")); });
    check_error<fusel::out_of_memory>([&] { return fusel::vector<double>(ctx, fails ? -1 : 100); },
                                      {"cannot allocate"});
    check_error<fusel::out_of_memory>([&] { return fusel::matrix<double>(ctx, 10, fails ? -1 : 10); },
                                      {"cannot allocate"});
    if (world(MPI_Comm_size) > 1)
        check_error<fusel::size_mismatch>([&] { return fusel::vector<int>(ctx, fails ? 7 : 100); }, {"7 and 100"});
    check_error<fusel::size_mismatch>([&] { return fusel::matrix<int>(ctx, 2, 2, std::vector<int>(fails ? 3 : 4)); });
    check_error<fusel::invalid_argument>([&] { return line_from_own_rows(ctx, 100, 5); }, {"column 103"});

    fusel::vector<int> x(ctx, 100, 1);
    check_error<fusel::size_mismatch>(
        [&] { mpi::write_own(std::vector<int>(mpi::own_range(x).size() + (fails ? 1 : 0)), x); });
    check_error<fusel::out_of_range>([&] { return fusel::sum(permute(x, fusel::iota(ctx, 100) + 1)); }, {"index 100"});
    check_error<fusel::unsupported>([&] { return fusel::vector<int>::wrap(ctx, x.buffer(0)); });
    std::vector<int> host(100);
    check_error<fusel::unsupported>([&] { fusel::copy_async(x, host).wait(); });
    CHECK(fusel::sum(x) == 100);
}

TEST_CASE("every rank learns of a build error, and each of its own bad indices") {
    const fusel::context ctx = each_context();
    fusel::vector<int> few(ctx, 1), many(ctx, 1000);
    FUSEL_FUNCTION(int, broken, (int x), return x + ;);
    check_error<fusel::build_error>([&] { few = broken(few); }, {"broken"});
    many = permute(few, many + 5);
    check_error<fusel::out_of_range>([&] { (void)fusel::mpi::read_own(many); }, {"index 5"});
    CHECK(fusel::sum(few) == 0);
}

TEST_CASE("a device's failure within a statement reaches every rank with the next result", "[many_ranks]") {
    const fusel::context& ctx = shared_contexts[0];
    fusel::vector<int> x(ctx, 1000, 1);
    fusel::detail::memory_pool& pool = state_of(ctx).parts.back()->pool;
    for (const bool whole : {false, true}) {
        x = shift(x, 1, fusel::boundary::periodic);
        pool.trim();
        const std::size_t capacity = std::exchange(pool.capacity, 0); // so the last rank gets no temporary
        check_error<fusel::out_of_memory>(
            [&] {
                for (int k = 0; k < 3; ++k) x = shift(x, 1, fusel::boundary::periodic);
                return whole ? fusel::to_host(x)[0] : fusel::sum(x);
            },
            {"cannot allocate"});
        pool.capacity = capacity;
        x.fill(2);
        CHECK(fusel::sum(x) == 2000);
    }
}

TEST_CASE("ranks sort together", "[many_ranks]") {
    std::vector<int> keys = random_values<int>(1500, 4);
    fusel::vector<int> x(shared_contexts[0], keys);
    fusel::sort(x);
    std::sort(keys.begin(), keys.end());
    check_elements(x, keys);
}
