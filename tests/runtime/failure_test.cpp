// This program has OpenCL's functions itself. They pass each call on to the driver, unless it is the one to fail.
#include "support/sparse.hpp"

#include <fusel/runtime/context_state.hpp>

#include <dlfcn.h>

#include <atomic>
#include <cstring>

namespace {

struct driver_stand_in {
    std::string_view failing; ///< the name of a function
    cl_int status = CL_SUCCESS;
    std::atomic<int> countdown = 0;
    bool stays_broken = false;
    std::atomic<long> buffers = 0, kernels = 0, programs = 0, events = 0; ///< references that are held
    bool lacks_double = false, has_few_arguments = false;

    std::vector<cl::Device> gpus;          ///< sub-devices that pose as the whole GPUs of the platform
    cl_device_id without_double = nullptr; ///< one of them
    const char* platform_name = nullptr;
    const char* version = nullptr;

    bool fails(std::string_view name) {
        if (name != failing) return false;
        const int left = --countdown;
        return left == 0 || (stays_broken && left < 0);
    }
    [[nodiscard]] std::array<long, 4> held() const { return {buffers, kernels, programs, events}; }
} driver;

cl_int give_text(std::string_view text, void* value, size_t* written) {
    if (written != nullptr) *written = text.size();
    if (value != nullptr) text.copy(static_cast<char*>(value), text.size());
    return CL_SUCCESS;
}

template <class F> F* real(F* /*own*/, const char* name) { return reinterpret_cast<F*>(dlsym(RTLD_NEXT, name)); }

template <class F, class... A> cl_int pass(F* own, const char* name, A... arguments) {
    return driver.fails(name) ? driver.status : real(own, name)(arguments...);
}

template <class F, class... A> cl_int pass_command(F* own, const char* name, cl_event* event, A... arguments) {
    const cl_int status = pass(own, name, arguments..., event);
    if (status == CL_SUCCESS && event != nullptr) ++driver.events;
    return status;
}

template <class F, class... A>
auto create(F* own, const char* name, std::atomic<long>& count, cl_int* status, A... arguments) {
    const bool fails = driver.fails(name);
    if (fails && status != nullptr) *status = driver.status;
    const auto made = fails ? nullptr : real(own, name)(arguments..., status);
    if (made != nullptr) ++count;
    return made;
}

} // namespace

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
#define COUNTED(kind, handle, count)                                                                                   \
    cl_int clRetain##kind(handle object) { return ++driver.count, real(clRetain##kind, "clRetain" #kind)(object); }    \
    cl_int clRelease##kind(handle object) { return --driver.count, real(clRelease##kind, "clRelease" #kind)(object); }

extern "C" {

COUNTED(MemObject, cl_mem, buffers)
COUNTED(Kernel, cl_kernel, kernels)
COUNTED(Program, cl_program, programs)
COUNTED(Event, cl_event, events)

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    return create(clCreateBuffer, __func__, driver.buffers, status, context, flags, bytes, host);
}
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts, const size_t* sizes,
                                     cl_int* status) {
    return create(clCreateProgramWithSource, __func__, driver.programs, status, context, count, texts, sizes);
}
cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
    return create(clCreateKernel, __func__, driver.kernels, status, program, name);
}
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void (*notify)(cl_program, void*), void* data) {
    const cl_int status =
        real(clBuildProgram, __func__)(program, count, devices, options, notify, data); // so that there is a log
    return driver.fails(__func__) ? driver.status : status;
}
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* list,
                              cl_event* event) {
    return pass_command(clEnqueueNDRangeKernel, __func__, event, queue, kernel, rank, offset, global, local, waits,
                        list);
}
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                           void* host, cl_uint waits, const cl_event* list, cl_event* event) {
    return pass_command(clEnqueueReadBuffer, __func__, event, queue, buffer, blocks, offset, bytes, host, waits, list);
}
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                            const void* host, cl_uint waits, const cl_event* list, cl_event* event) {
    return pass_command(clEnqueueWriteBuffer, __func__, event, queue, buffer, blocks, offset, bytes, host, waits, list);
}
cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t bytes, cl_uint waits, const cl_event* list, cl_event* event) {
    return pass_command(clEnqueueCopyBuffer, __func__, event, queue, from, to, from_offset, to_offset, bytes, waits,
                        list);
}
cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_bytes,
                           size_t offset, size_t bytes, cl_uint waits, const cl_event* list, cl_event* event) {
    return pass_command(clEnqueueFillBuffer, __func__, event, queue, buffer, pattern, pattern_bytes, offset, bytes,
                        waits, list);
}
cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* list, cl_event* event) {
    return pass_command(clEnqueueMarkerWithWaitList, __func__, event, queue, waits, list);
}
cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t bytes, void* value, size_t* written) {
    if (name == CL_PLATFORM_NAME && driver.platform_name != nullptr)
        return give_text(driver.platform_name, value, written);
    return pass(clGetPlatformInfo, __func__, platform, name, bytes, value, written);
}
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type kind, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
    if (driver.gpus.empty()) return pass(clGetDeviceIDs, __func__, platform, kind, room, devices, count);
    if (count != nullptr) *count = static_cast<cl_uint>(driver.gpus.size());
    for (cl_uint k = 0; k < room; ++k) devices[k] = driver.gpus[k]();
    return CL_SUCCESS;
}
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t bytes, void* value, size_t* written) {
    if (name == CL_DEVICE_VERSION && driver.version != nullptr) return give_text(driver.version, value, written);
    if (name == CL_DEVICE_EXTENSIONS && driver.version != nullptr) return give_text("cl_khr_subgroups", value, written);
    const cl_int status = pass(clGetDeviceInfo, __func__, device, name, bytes, value, written);
    if (status != CL_SUCCESS || value == nullptr) return status;
    if (name == CL_DEVICE_MAX_PARAMETER_SIZE && driver.has_few_arguments) *static_cast<size_t*>(value) = 1024;
    if (name == CL_DEVICE_PARENT_DEVICE && !driver.gpus.empty()) *static_cast<cl_device_id*>(value) = nullptr;
    if (name == CL_DEVICE_TYPE && !driver.gpus.empty()) *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_EXTENSIONS && (driver.lacks_double || device == driver.without_double))
        while (char* found = std::strstr(static_cast<char*>(value), "fp64")) *found = 'x';
    return status;
}
}
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)

namespace {

/// It has transfers, a stencil in place, a reduction, a sparse product, a scan, a sort and a copy, all on floats.
void typical_program(const fusel::context& ctx) {
    const auto grid = grid_matrix<float>(8);
    std::vector<float> host = whole_numbers<float>(64, 1);
    fusel::vector<float> x(ctx, host), y(ctx, 64, 2);
    y = 0.5 * y + grid.on(ctx) * x;
    x = shift(x, 1) + y;
    fusel::inclusive_scan(x, x);
    fusel::vector<float> z = x;
    fusel::sort(z);
    const float top = fusel::max(z);
    const std::vector<float> sorted = fusel::to_host(z), product = grid.times(host);

    host = tabulate(64, [&](std::size_t i) { return (i < 63 ? host[i + 1] : 0) + 1 + product[i]; });
    std::inclusive_scan(host.begin(), host.end(), host.begin());
    std::sort(host.begin(), host.end());
    CHECK((sorted == host && top == host.back()));
}

struct injection {
    std::string_view call;
    cl_int status;
    bool builds = false; ///< a context makes the call only while it is cold
    bool stays_broken = false;
};

/// Whether the program got as far as that call. The error that it ended with goes to `error`.
bool run_with_failure(const std::function<void()>& program, const injection& failure, int call, std::string& error) {
    driver.failing = failure.call;
    driver.status = failure.status;
    driver.countdown = call;
    driver.stays_broken = failure.stays_broken;
    try {
        program();
    } catch (const fusel::out_of_memory&) {
        error = "out of memory";
    } catch (const fusel::build_error&) {
        error = "build";
    } catch (const fusel::device_error& e) {
        error = e.code() == failure.status ? "device" : "another code";
    }
    driver.failing = {};
    return driver.countdown <= 0;
}

/// A few steps within `fuse`, and their gradient. All numbers are whole, so that the host's are exact.
class stepped_program {
public:
    explicit stepped_program(const fusel::context& ctx) : start_(ctx, {1, 2, 3, 4}), state_(start_), copy_(start_) {}

    void run(bool takes_gradient) {
        if (takes_gradient)
            gradient_ = fusel::grad([&] { return steps(); }, start_);
        else
            fusel::fuse(start_.context(), [&] { static_cast<void>(steps()); });
    }

    /// Each container has values that it should have had at some time, or else refuses to be read.
    void check_nothing_is_made_up() const {
        CHECK(fusel::to_host(start_) == history[0]);
        for (const fusel::vector<float>* each : {&state_, &copy_}) {
            std::vector<float> found;
            try {
                found = fusel::to_host(*each);
            } catch (const fusel::error& e) {
                CHECK(fusel::detail::contains(e.what(), "fuse"));
                continue;
            }
            CHECK(std::find(history.begin(), history.end(), found) != history.end());
        }
    }

    void check_result(bool has_gradient) const {
        check_elements(state_, history.back());
        if (has_gradient) check_elements(gradient_, std::vector<float>{40, 38, 32, 20});
    }

private:
    const std::array<std::vector<float>, 4> history{{{1, 2, 3, 4}, {1, 3, 6, 10}, {1, 9, 36, 100}, {100, 36, 9, 1}}};
    fusel::vector<float> start_, state_, copy_, gradient_;

    fusel::scalar<float> steps() {
        state_ = fusel::lazy::cumulative_sum(start_);
        copy_ = state_;
        const fusel::vector<float> squares = state_ * copy_;
        copy_ = squares;
        state_ = reverse(copy_);
        return fusel::lazy::sum(state_);
    }
};

} // namespace

TEST_CASE("each OpenCL call fails in turn: a typed error, no leak, and a context that works on") {
    const std::size_t parts = one_then_three();
    const auto [failure, expected] =
        GENERATE(std::pair{injection{"clCreateBuffer", CL_MEM_OBJECT_ALLOCATION_FAILURE, false, true}, "out of memory"},
                 std::pair{injection{"clCreateProgramWithSource", CL_OUT_OF_HOST_MEMORY, true}, "out of memory"},
                 std::pair{injection{"clBuildProgram", CL_BUILD_PROGRAM_FAILURE, true, true}, "build"},
                 std::pair{injection{"clCreateKernel", CL_INVALID_PROGRAM_EXECUTABLE, true}, "device"},
                 std::pair{injection{"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES}, "device"},
                 std::pair{injection{"clEnqueueReadBuffer", CL_OUT_OF_RESOURCES}, "device"},
                 std::pair{injection{"clEnqueueWriteBuffer", CL_MEM_OBJECT_ALLOCATION_FAILURE}, "out of memory"},
                 std::pair{injection{"clEnqueueCopyBuffer", CL_OUT_OF_RESOURCES}, "device"},
                 std::pair{injection{"clEnqueueFillBuffer", CL_INVALID_COMMAND_QUEUE}, "device"});
    const auto before = driver.held();
    {
        const fusel::context ctx = new_context(parts);
        int failures = 0;
        // Each cold run gets one kernel further: the one that failed last is built, and the next fails.
        const auto program = [&] { typical_program(ctx); };
        for (std::string error;
             run_with_failure(program, failure, failure.builds ? std::min(failures + 1, 2) : failures + 1, error);
             error.clear()) {
            INFO(failure.call << ", call " << ++failures);
            CHECK(error == expected);
            CHECK(ctx.stats().bytes_in_use == 0);
            if (!failure.builds) typical_program(ctx);
            for (const auto& p : state_of(ctx).parts) p->pool.trim();
        }
        CHECK(failures > 0);
    }
    CHECK(driver.held() == before);
}

TEST_CASE("each allocation, build and launch of a window or a tape fails in turn, and no data is made up") {
    const std::size_t parts = one_then_three();
    const bool takes_gradient = GENERATE(false, true);
    const injection failure = GENERATE(injection{"clCreateBuffer", CL_MEM_OBJECT_ALLOCATION_FAILURE, false, true},
                                       injection{"clBuildProgram", CL_BUILD_PROGRAM_FAILURE, true, true},
                                       injection{"clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES});
    const auto before = driver.held();
    int call = 1;
    for (bool has_failed = true; has_failed; ++call) {
        INFO(failure.call << ", call " << call << (takes_gradient ? " of a gradient" : " of a window"));
        const fusel::context ctx = new_context(parts);
        stepped_program program(ctx);
        std::string error;
        has_failed = run_with_failure([&] { program.run(takes_gradient); }, failure, call, error);
        CHECK(has_failed == !error.empty());
        program.check_nothing_is_made_up();
        program.run(takes_gradient);
        program.check_result(takes_gradient);
    }
    CHECK(call > 2);
    CHECK(driver.held() == before);
}

TEST_CASE("a device that reports no double runs floats, and refuses doubles") {
    driver.lacks_double = true;
    const fusel::context ctx = new_context(one_then_three());
    check_error<fusel::no_device>([] { return fusel::context(fusel::filter::double_precision); });
    driver.lacks_double = false;
    typical_program(ctx);
    fusel::vector<double> x(ctx, 100, 1);
    check_error<fusel::unsupported>([&] { x += 1; }, {"double", ctx.device(0).getInfo<CL_DEVICE_NAME>().c_str()});
    check_error<fusel::unsupported>([&] { fusel::inclusive_scan(x, x); }, {"double"});
    check_elements(x, std::vector(100, 1.0));
}

TEST_CASE("a device that reports 1,024 bytes of arguments runs a typical program, and more buffers than that holds") {
    driver.has_few_arguments = true;
    const fusel::context ctx = new_context(one_then_three());
    driver.has_few_arguments = false;
    typical_program(ctx);
    fusel::multivector<int, 130> many(ctx, 20);
    many(129) = 5;
    many += 1;
    check_elements(many(0), std::vector(20, 1));
    check_elements(many(129), std::vector(20, 6));
}

TEST_CASE("each GPU gets an OpenCL context of its own, and events cross devices only where buffers migrate") {
    const std::vector<cl::Device> cores = two_cores();
    if (cores[0]() == cores[1]()) {
        SUCCEED("the CPU cannot be divided");
        return;
    }
    const auto share_events = [](const fusel::context& ctx) {
        return state_of(ctx).parts[0]->shares_events(*state_of(ctx).parts.back());
    };
    const auto users_queues = fusel::detail::make_queues(cores);
    driver.gpus = cores;
    driver.platform_name = "rusticl";
    const fusel::context own({cores[0], cores[1], cores[0]}, fusel::equal_weights),
        brought(users_queues, fusel::equal_weights);
    driver.platform_name = "AMD Accelerated Parallel Processing";
    const fusel::context migrating(users_queues, fusel::equal_weights);
    driver.without_double = cores[0]();
    const std::vector<cl::Device> chosen = fusel::detail::default_devices();
    driver.gpus.clear();
    driver.platform_name = nullptr;
    driver.without_double = nullptr;

    const auto context_of = [&](std::size_t d) { return own.queue(d).getInfo<CL_QUEUE_CONTEXT>()(); };
    CHECK((context_of(0) != context_of(1) && context_of(0) == context_of(2)));
    CHECK(share_events(own));
    CHECK(!share_events(brought));
    CHECK(share_events(migrating));
    if (fusel::detail::environment("FUSEL_DEVICE").empty()) CHECK((chosen.size() == 1 && chosen[0]() == cores[1]()));
}

TEST_CASE("a device of OpenCL 1.2 gets no sub-groups, though it lists their extension") {
    const cl::Device device = devices(1)[0];
    driver.version = "OpenCL 1.2";
    const bool in_old = fusel::detail::has_sub_groups(device);
    driver.version = "OpenCL 2.0";
    const bool in_new = fusel::detail::has_sub_groups(device);
    driver.version = nullptr;
    CHECK((!in_old && in_new));
}
