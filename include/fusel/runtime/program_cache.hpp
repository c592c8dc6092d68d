#pragma once

#include <fusel/base/small_vector.hpp>
#include <fusel/base/text_map.hpp>
#include <fusel/codegen/program_text.hpp>
#include <fusel/runtime/counters.hpp>
#include <fusel/runtime/device_info.hpp>
#include <fusel/runtime/disk_cache.hpp>
#include <fusel/runtime/profile.hpp>
#include <fusel/runtime/ptx_repairs.hpp>
#include <fusel/runtime/traits_of.hpp>

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace fusel::detail {

/// The programs of one device: each source is looked for in memory, then on disk, and only then compiled.
class program_cache {
public:
    FUSEL_DETAIL_COLD program_cache(cl::Context context, cl::Device device, counters& counts)
        : context_(std::move(context)), device_(std::move(device)), counts_(counts) {
        if (device_() == nullptr) return;
        const auto config = device_property<cl_device_fp_config>(device_, CL_DEVICE_SINGLE_FP_CONFIG);
        constexpr cl_device_fp_config rounds_correctly = 1U << 7; // headers for OpenCL 1.1 have no name for it
        if ((config & rounds_correctly) != 0) options_ += " -cl-fp32-correctly-rounded-divide-sqrt";
        repairs_ptx_ = is_nvidia(device_);
    }

    /// `subject` is what a `build_error` says could not be built, and `options` are the user's for the compiler.
    FUSEL_DETAIL_COLD cl::Program program_of(const std::string& source, std::string_view name, std::string_view subject,
                                             const std::string& options) {
        const std::lock_guard lock(table_->mutex);
        cl::Program& program = table_->programs[concat({options, "\n", source})];
        if (program() == nullptr && show_)
            std::fputs(concat({"// ", label_of(name, source), " for ", describe(device_), "\n", source, "\n"}).c_str(),
                       stderr);
        if (program() == nullptr) program = obtain(source, subject, options);
        return program;
    }

    /// A new kernel object of that program.
    FUSEL_DETAIL_COLD cl::Kernel make_kernel(const std::string& source, const std::string& name,
                                             std::string_view subject, const std::string& options = {}) {
        const cl::Program program = program_of(source, name, subject, options);
        cl_int status = CL_SUCCESS;
        cl::Kernel kernel(clCreateKernel(program(), name.c_str(), &status));
        if (status == CL_INVALID_KERNEL_NAME) fail<invalid_argument>({"the source has no kernel named '", name, "'"});
        check(status, "clCreateKernel");
        return kernel;
    }

    /// From now on both have the same programs in memory, if they are of one device and OpenCL context.
    void share(const program_cache& other) {
        if (context_() == other.context_() && device_() == other.device_()) table_ = other.table_;
    }

    /// Under what the disk cache keeps a program.
    [[nodiscard]] FUSEL_DETAIL_COLD std::string key_of(const std::string& source,
                                                       const std::string& options = {}) const {
        return concat(
            {identity_of(device_), repairs_ptx_ ? ptx_repairs_version : "", options_, " ", options, "\n", source});
    }

private:
    cl::Context context_;
    cl::Device device_;
    counters& counts_;
    disk_cache disk_;
    std::string options_ = "-w"; // some drivers print their warnings
    bool show_ = switched_on("FUSEL_SHOW_KERNELS");
    bool repairs_ptx_ = false;
    struct table {
        std::mutex mutex;
        text_map<cl::Program> programs;
    };
    std::shared_ptr<table> table_{new table};

    FUSEL_DETAIL_COLD cl::Program obtain(const std::string& source, std::string_view subject,
                                         const std::string& options) {
        const std::string key = key_of(source, options);
        if (cl::Program stored = from_binary(disk_.load(key)); stored() != nullptr) {
            counts_.disk_cache_hits += 1;
            return stored;
        }
        // PoCL packs a binary from the program's folder in its own cache, and crashes if another process works there.
        // An option that no other build has gives this one a folder to itself.
        const bool stores = disk_.prepare();
        cl::Program program = from_source(
            source, subject, stores && is_pocl(device_) ? concat({options, " -DFUSEL_BUILD_", unique_tag()}) : options);
        counts_.kernels_built += 1;
        if (!stores && !repairs_ptx_) return program;
        std::string binary = binary_of(program);
        if (repairs_ptx_) repair(program, binary, subject, options);
        if (stores && !binary.empty()) disk_.store(key, binary);
        return program;
    }

    /// NVIDIA's binary is PTX. Where that needs a repair, the program is built again from the repaired text.
    FUSEL_DETAIL_COLD void repair(cl::Program& program, std::string& ptx, std::string_view subject,
                                  const std::string& options) {
        const std::string_view text = std::string_view(ptx).substr(0, ptx.find('\0'));
        std::string repaired = repaired_ptx(text);
        if (!text.empty() && repaired == text) return;
        program = from_binary(repaired, options);
        if (program() == nullptr)
            throw build_error(concat({"cannot build ", subject, " for ", describe(device_), ":"}),
                              "the driver gives no PTX, or refuses it after the repair of its negations", repaired);
        ptx = std::move(repaired);
    }

    cl_int build(const cl::Program& program, const std::string& options = {}) {
        const std::string all = concat(
            {contains(options, "-cl-std=") ? "" : "-cl-std=CL1.2 ", options_, options.empty() ? "" : " ", options});
        return clBuildProgram(program(), 1, &device_(), all.c_str(), nullptr, nullptr);
    }

    /// PoCL may fail while another process builds the same source, as ranks do. So a failure must repeat to count.
    FUSEL_DETAIL_COLD cl::Program from_source(const std::string& source, std::string_view subject,
                                              const std::string& options, int tries = 3) {
        const char* text = source.c_str();
        cl_int status = CL_SUCCESS;
        cl::Program program(clCreateProgramWithSource(context_(), 1, &text, nullptr, &status));
        check(status, "clCreateProgramWithSource");
        status = build(program, options);
        if (status == CL_BUILD_PROGRAM_FAILURE && tries > 1) return from_source(source, subject, options, tries - 1);
        if (status == CL_BUILD_PROGRAM_FAILURE)
            throw build_error(concat({"cannot build ", subject, " for ", describe(device_), ":"}),
                              query_text(clGetProgramBuildInfo, program(), device_(), cl_uint{CL_PROGRAM_BUILD_LOG}),
                              source);
        check(status, "clBuildProgram");
        return program;
    }

    /// No program if the driver refuses the binary.
    FUSEL_DETAIL_COLD cl::Program from_binary(const std::string& binary, const std::string& options = {}) {
        if (binary.empty()) return {};
        const std::size_t size = binary.size();
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        const cl::Program program(
            clCreateProgramWithBinary(context_(), 1, &device_(), &size, &bytes, nullptr, nullptr));
        return program() != nullptr && build(program, options) == CL_SUCCESS ? program : cl::Program();
    }

    /// Empty if the driver gives none.
    FUSEL_DETAIL_COLD std::string binary_of(const cl::Program& program) {
        // A caller's own context may hold more devices than the one that the program was built for.
        const std::size_t count = query<cl_uint>(clGetProgramInfo, program(), CL_PROGRAM_NUM_DEVICES);
        small_vector<cl_device_id> devices(count);
        std::vector<std::size_t> sizes(count);
        small_vector<char*> places(count);
        const auto get = [&](cl_program_info name, auto& list) {
            return clGetProgramInfo(program(), name, count * sizeof(void*), static_cast<void*>(list.data()), nullptr) ==
                   CL_SUCCESS;
        };
        if (!get(CL_PROGRAM_DEVICES, devices) || !get(CL_PROGRAM_BINARY_SIZES, sizes)) return {};
        std::vector<std::string> binaries(count);
        for (std::size_t k = 0; k < count; ++k) {
            binaries[k].resize(sizes[k]);
            places[k] = binaries[k].data();
        }
        if (!get(CL_PROGRAM_BINARIES, places)) return {};
        for (std::size_t k = 0; k < count; ++k)
            if (count == 1 || devices[k] == device_()) return std::move(binaries[k]);
        return {};
    }
};

} // namespace fusel::detail
