// An OpenCL driver whose devices are only described. The corpus links it in place of the OpenCL library, so fusel plans
// and generates exactly what it would for such a device.
//
// It builds nothing and runs nothing. It prints each build's options, each launch's arguments and each copy between
// buffers, which are what `FUSEL_SHOW_KERNELS` leaves out. Whatever a kernel would have written reads as zero.
//
// If linking fails on a name such as `clEnqueueBarrier`, fusel has begun to call it, and it needs a definition here.
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

// OpenCL's headers fix these names and signatures.
// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming, *-named-parameter, *-inconsistent-declaration-parameter-name,
// *-non-const-parameter)

/// A device, which is also its own platform.
struct _cl_device_id {
    std::string_view name, platform, version, extensions;
    cl_device_type type;
    cl_uint compute_units, float_lanes;
    std::size_t max_group, argument_bytes;
    cl_ulong local_bytes;
};

struct _cl_context {
    int references = 1;
};

struct _cl_command_queue {
    cl_context context;
    cl_device_id device;
    int references = 1;
};

struct _cl_mem {
    cl_context context;
    cl_mem_flags flags;
    std::size_t bytes;
    /// Null unless the buffer is small or has been mapped, so that the corpus can have arrays of any size.
    std::unique_ptr<char, void (*)(void*)> contents{nullptr, std::free};
    int references = 1;
};

struct _cl_program {
    int references = 1;
};

struct _cl_kernel {
    std::string name;
    std::map<cl_uint, std::string> arguments{};
    int references = 1;
};

struct _cl_event {
    int references = 1;
};

namespace {

constexpr std::string_view common_extensions = "cl_khr_fp64 cl_khr_int64_base_atomics ";

std::array<_cl_device_id, 4> described{{
    {.name = "nvidia",
     .platform = "NVIDIA CUDA",
     .version = "OpenCL 3.0 CUDA",
     .extensions = "cl_nv_device_attribute_query",
     .type = CL_DEVICE_TYPE_GPU,
     .compute_units = 132,
     .float_lanes = 1,
     .max_group = 1024,
     .argument_bytes = 4352,
     .local_bytes = 49152},
    {.name = "amd",
     .platform = "AMD Accelerated Parallel Processing",
     .version = "OpenCL 2.0",
     .extensions = "cl_amd_device_attribute_query cl_khr_subgroups cl_khr_subgroup_shuffle cl_khr_subgroup_ballot",
     .type = CL_DEVICE_TYPE_GPU,
     .compute_units = 104,
     .float_lanes = 1,
     .max_group = 256,
     .argument_bytes = 1024,
     .local_bytes = 65536},
    {.name = "plain", // a small GPU without sub-groups
     .platform = "A platform",
     .version = "OpenCL 1.2",
     .extensions = "",
     .type = CL_DEVICE_TYPE_GPU,
     .compute_units = 8,
     .float_lanes = 4,
     .max_group = 128,
     .argument_bytes = 1024,
     .local_bytes = 32768},
    {.name = "cpu",
     .platform = "Portable Computing Language",
     .version = "OpenCL 3.0 PoCL",
     .extensions = "",
     .type = CL_DEVICE_TYPE_CPU,
     .compute_units = 16,
     .float_lanes = 16,
     .max_group = 4096,
     .argument_bytes = 1024,
     .local_bytes = 1U << 20U},
}};

cl_device_id device_of(cl_platform_id platform) { return reinterpret_cast<cl_device_id>(platform); }
cl_platform_id platform_of(cl_device_id device) { return reinterpret_cast<cl_platform_id>(device); }

/// Where a query wants its answer.
struct reply {
    std::size_t room;
    void* value;
    std::size_t* size;

    [[nodiscard]] cl_int bytes(const void* answer, std::size_t count) const {
        if (size != nullptr) *size = count;
        if (value == nullptr) return CL_SUCCESS;
        if (room < count) return CL_INVALID_VALUE;
        std::memcpy(value, answer, count);
        return CL_SUCCESS;
    }

    template <class T> [[nodiscard]] cl_int with(T answer) const {
        return bytes(static_cast<const void*>(&answer), sizeof(T)); // NOLINT(bugprone-sizeof-expression): handles too
    }

    [[nodiscard]] cl_int text(std::string_view answer) const {
        return bytes(std::string(answer).c_str(), answer.size() + 1);
    }
};

cl_int undescribed(const char* call, cl_uint query) {
    std::cerr << "// driver: " << call << " has no answer to query " << query << '\n';
    return CL_INVALID_VALUE;
}

template <class Object> Object* created(Object* object, cl_int* status) {
    if (status != nullptr) *status = CL_SUCCESS;
    return object;
}

template <class Object> cl_int retain(Object* object) {
    ++object->references;
    return CL_SUCCESS;
}

template <class Object> cl_int release(Object* object) {
    if (--object->references == 0) delete object;
    return CL_SUCCESS;
}

/// Every command ends at once.
cl_int done(cl_event* event) {
    if (event != nullptr) *event = new _cl_event;
    return CL_SUCCESS;
}

std::set<cl_mem>& live_buffers() {
    static auto* all = new std::set<cl_mem>; // buffers are released until the very end of the process
    return *all;
}

char* contents_of(cl_mem buffer) {
    if (!buffer->contents) buffer->contents.reset(static_cast<char*>(std::calloc(buffer->bytes, 1)));
    return buffer->contents.get();
}

/// An address differs from run to run, so a buffer is shown by its size, and any other value by its bits.
std::string shown_argument(std::size_t bytes, const void* value) {
    if (value == nullptr) return "[" + std::to_string(bytes) + " local bytes]";
    if (bytes == sizeof(cl_mem)) {
        cl_mem buffer = nullptr;
        std::memcpy(static_cast<void*>(&buffer), value, bytes);
        if (live_buffers().contains(buffer)) return "[" + std::to_string(buffer->bytes) + " bytes]";
    }
    std::ostringstream text;
    for (std::size_t at = 0; at < bytes; at += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, static_cast<const char*>(value) + at, std::min(sizeof word, bytes - at));
        text << (at > 0 ? ":" : "") << static_cast<std::int64_t>(word);
    }
    return text.str();
}

} // namespace

// Platforms and devices

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    if (count != nullptr) *count = described.size();
    for (std::size_t k = 0; k < room && k < described.size(); ++k) platforms[k] = platform_of(&described.at(k));
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void* value, size_t* size) {
    const reply answer{room, value, size};
    switch (query) {
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return answer.text(device_of(platform)->platform);
    case CL_PLATFORM_VERSION: return answer.text(device_of(platform)->version);
    default: return undescribed("clGetPlatformInfo", query);
    }
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* ids, cl_uint* count) {
    if ((device_of(platform)->type & type) == 0) return CL_DEVICE_NOT_FOUND;
    if (count != nullptr) *count = 1;
    if (room > 0) ids[0] = device_of(platform);
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* value, size_t* size) {
    constexpr cl_device_info nvidia_compute_capability = 0x4000;
    const reply answer{room, value, size};
    switch (query) {
    case CL_DEVICE_NAME: return answer.text(device->name);
    case CL_DEVICE_VENDOR: return answer.text(device->platform);
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION: return answer.text(device->version);
    case CL_DEVICE_EXTENSIONS: return answer.text(std::string(common_extensions).append(device->extensions));
    case CL_DEVICE_PLATFORM: return answer.with(platform_of(device));
    case CL_DEVICE_TYPE: return answer.with(device->type);
    case CL_DEVICE_PARENT_DEVICE: return answer.with(cl_device_id{nullptr});
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return answer.with(cl_bool{device->type == CL_DEVICE_TYPE_CPU});
    case CL_DEVICE_MAX_COMPUTE_UNITS: return answer.with(device->compute_units);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return answer.with(device->float_lanes);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer.with(device->max_group);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return answer.with(std::array{device->max_group, device->max_group, device->max_group});
    case CL_DEVICE_MAX_PARAMETER_SIZE: return answer.with(device->argument_bytes);
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer.with(device->local_bytes);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return answer.with(cl_ulong{80} << 30U);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer.with(cl_ulong{20} << 30U);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return answer.with(cl_ulong{4} << 20U);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return answer.with(cl_uint{1024});
    case CL_DEVICE_SINGLE_FP_CONFIG: return answer.with(cl_device_fp_config{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT});
    case nvidia_compute_capability: return answer.with(cl_uint{9});
    default: return undescribed("clGetDeviceInfo", query);
    }
}

cl_int clRetainDevice(cl_device_id) { return CL_SUCCESS; }
cl_int clReleaseDevice(cl_device_id) { return CL_SUCCESS; }

// Contexts, queues and events

cl_context clCreateContext(const cl_context_properties*, cl_uint, const cl_device_id*,
                           void (*)(const char*, const void*, size_t, void*), void*, cl_int* status) {
    return created(new _cl_context, status);
}
cl_int clRetainContext(cl_context context) { return retain(context); }
cl_int clReleaseContext(cl_context context) { return release(context); }

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties,
                                      cl_int* status) {
    retain(context); // for good, since queues and buffers give it out
    return created(new _cl_command_queue{context, device}, status);
}
cl_int clRetainCommandQueue(cl_command_queue queue) { return retain(queue); }
cl_int clReleaseCommandQueue(cl_command_queue queue) { return release(queue); }

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info query, size_t room, void* value,
                             size_t* size) {
    const reply answer{room, value, size};
    switch (query) {
    case CL_QUEUE_CONTEXT: return answer.with(queue->context);
    case CL_QUEUE_DEVICE: return answer.with(queue->device);
    case CL_QUEUE_PROPERTIES: return answer.with(cl_command_queue_properties{0});
    default: return undescribed("clGetCommandQueueInfo", query);
    }
}

cl_int clFlush(cl_command_queue) { return CL_SUCCESS; }
cl_int clFinish(cl_command_queue) { return CL_SUCCESS; }
cl_int clWaitForEvents(cl_uint, const cl_event*) { return CL_SUCCESS; }
cl_int clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event* event) { return done(event); }
cl_int clRetainEvent(cl_event event) { return retain(event); }
cl_int clReleaseEvent(cl_event event) { return release(event); }
cl_event clCreateUserEvent(cl_context, cl_int* status) { return created(new _cl_event, status); }
cl_int clSetUserEventStatus(cl_event, cl_int) { return CL_SUCCESS; }

cl_int clSetEventCallback(cl_event event, cl_int, void (*notify)(cl_event, cl_int, void*), void* data) {
    notify(event, CL_COMPLETE, data);
    return CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event, cl_event_info query, size_t room, void* value, size_t* size) {
    if (query != CL_EVENT_COMMAND_EXECUTION_STATUS) return undescribed("clGetEventInfo", query);
    return reply{room, value, size}.with(cl_int{CL_COMPLETE});
}

cl_int clGetEventProfilingInfo(cl_event, cl_profiling_info, size_t, void*, size_t*) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
}

// Buffers

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host, cl_int* status) {
    constexpr std::size_t small_buffer = 4096; // such as the report of bad indices, which the host writes and reads
    auto* buffer = new _cl_mem{context, flags, bytes};
    live_buffers().insert(buffer);
    if (bytes <= small_buffer) contents_of(buffer);
    if (host != nullptr) std::memcpy(contents_of(buffer), host, bytes);
    return created(buffer, status);
}

cl_int clRetainMemObject(cl_mem buffer) { return retain(buffer); }

cl_int clReleaseMemObject(cl_mem buffer) {
    if (buffer->references == 1) live_buffers().erase(buffer);
    return release(buffer);
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info query, size_t room, void* value, size_t* size) {
    const reply answer{room, value, size};
    switch (query) {
    case CL_MEM_CONTEXT: return answer.with(buffer->context);
    case CL_MEM_FLAGS: return answer.with(buffer->flags);
    case CL_MEM_SIZE: return answer.with(buffer->bytes);
    case CL_MEM_OFFSET: return answer.with(std::size_t{0});
    case CL_MEM_ASSOCIATED_MEMOBJECT: return answer.with(cl_mem{nullptr});
    default: return undescribed("clGetMemObjectInfo", query);
    }
}

cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t bytes, void* host, cl_uint,
                           const cl_event*, cl_event* event) {
    if (buffer->contents)
        std::memcpy(host, buffer->contents.get() + offset, bytes);
    else
        std::memset(host, 0, bytes);
    return done(event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue, cl_mem buffer, cl_bool, size_t offset, size_t bytes, const void* host,
                            cl_uint, const cl_event*, cl_event* event) {
    if (buffer->contents) std::memcpy(buffer->contents.get() + offset, host, bytes);
    return done(event);
}

cl_int clEnqueueReadBufferRect(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*, const size_t*, size_t,
                               size_t, size_t, size_t, void*, cl_uint, const cl_event*, cl_event* event) {
    return done(event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*, const size_t*, size_t,
                                size_t, size_t, size_t, const void*, cl_uint, const cl_event*, cl_event* event) {
    return done(event);
}

cl_int clEnqueueFillBuffer(cl_command_queue, cl_mem, const void*, size_t, size_t, size_t, cl_uint, const cl_event*,
                           cl_event* event) {
    return done(event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue, cl_mem, cl_mem, size_t from, size_t to, size_t bytes, cl_uint,
                           const cl_event*, cl_event* event) {
    std::cerr << "// driver: copy " << bytes << " bytes from offset " << from << " to " << to << '\n';
    return done(event);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue, cl_mem, cl_mem, const size_t* from, const size_t* to,
                               const size_t* region, size_t from_pitch, size_t, size_t to_pitch, size_t, cl_uint,
                               const cl_event*, cl_event* event) {
    std::cerr << "// driver: copy " << region[1] << " lines of " << region[0] << " bytes from offset "
              << from[0] + from[1] * from_pitch << " by " << from_pitch << " to " << to[0] + to[1] * to_pitch << " by "
              << to_pitch << '\n';
    return done(event);
}

void* clEnqueueMapBuffer(cl_command_queue, cl_mem buffer, cl_bool, cl_map_flags, size_t offset, size_t, cl_uint,
                         const cl_event*, cl_event* event, cl_int* status) {
    done(event);
    return created(contents_of(buffer) + offset, status);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue, cl_mem, void*, cl_uint, const cl_event*, cl_event* event) {
    return done(event);
}

// Programs and kernels

cl_program clCreateProgramWithSource(cl_context, cl_uint, const char**, const size_t*, cl_int* status) {
    return created(new _cl_program, status);
}

cl_program clCreateProgramWithBinary(cl_context, cl_uint, const cl_device_id*, const size_t*, const unsigned char**,
                                     cl_int*, cl_int* status) {
    if (status != nullptr) *status = CL_INVALID_BINARY;
    return nullptr;
}

cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id*, const char* options, void (*)(cl_program, void*),
                      void*) {
    std::cerr << "// driver: build with " << (options != nullptr ? options : "") << '\n';
    return CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program, cl_program_info query, size_t room, void* value, size_t* size) {
    constexpr std::string_view binary = "// PTX with nothing to repair";
    const reply answer{room, value, size};
    switch (query) {
    case CL_PROGRAM_NUM_DEVICES: return answer.with(cl_uint{1});
    case CL_PROGRAM_DEVICES: return answer.with(cl_device_id{nullptr});
    case CL_PROGRAM_BINARY_SIZES: return answer.with(binary.size());
    case CL_PROGRAM_BINARIES: binary.copy(*static_cast<char**>(value), binary.size()); return CL_SUCCESS;
    default: return undescribed("clGetProgramInfo", query);
    }
}

cl_int clGetProgramBuildInfo(cl_program, cl_device_id, cl_program_build_info query, size_t, void*, size_t*) {
    return undescribed("clGetProgramBuildInfo", query);
}

cl_int clRetainProgram(cl_program program) { return retain(program); }
cl_int clReleaseProgram(cl_program program) { return release(program); }

/// A kernel's number in a shared program is left out, so that one more kernel does not change the lines of the others.
cl_kernel clCreateKernel(cl_program, const char* name, cl_int* status) {
    const std::string whole = name;
    return created(new _cl_kernel{whole.substr(0, whole.find("_of_kernel"))}, status);
}
cl_int clRetainKernel(cl_kernel kernel) { return retain(kernel); }
cl_int clReleaseKernel(cl_kernel kernel) { return release(kernel); }

cl_int clGetKernelInfo(cl_kernel, cl_kernel_info query, size_t, void*, size_t*) {
    return undescribed("clGetKernelInfo", query);
}

cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id device, cl_kernel_work_group_info query, size_t room,
                                void* value, size_t* size) {
    const reply answer{room, value, size};
    switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE: return answer.with(device->max_group);
    case CL_KERNEL_LOCAL_MEM_SIZE: return answer.with(cl_ulong{0});
    default: return undescribed("clGetKernelWorkGroupInfo", query);
    }
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint place, size_t bytes, const void* value) {
    kernel->arguments[place] = shown_argument(bytes, value);
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel kernel, cl_uint dimensions, const size_t*,
                              const size_t* global, const size_t*, cl_uint, const cl_event*, cl_event* event) {
    std::ostringstream line;
    line << "// driver: launch " << kernel->name << " over";
    for (cl_uint k = 0; k < dimensions; ++k) line << ' ' << global[k];
    line << " with";
    for (const auto& [place, argument] : kernel->arguments) line << ' ' << argument;
    std::cerr << line.str() + '\n';
    return done(event);
}

// NOLINTEND(*-reserved-identifier, *-identifier-naming, *-named-parameter, *-inconsistent-declaration-parameter-name,
// *-non-const-parameter)
