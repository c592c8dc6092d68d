#pragma once

#include <vexcl/core/prelude.hpp>
#include <vexcl/core/types.hpp>

#include <sstream>
#include <string>

namespace vex::backend {

inline std::string standard_kernel_header(const command_queue& queue) {
    return "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n" + get_program_header(queue);
}

/// Writes OpenCL C piece by piece.
class source_generator {
public:
    source_generator() = default;

    explicit source_generator(const command_queue& queue, bool with_header = true) : on_cpu_(is_cpu(queue)) {
        if (with_header) text_ << standard_kernel_header(queue);
    }

    template <class T> source_generator& operator<<(const T& piece) {
        text_ << piece;
        return *this;
    }

    source_generator& new_line() { return *this << '\n' << std::string(2 * depth_, ' '); }

    source_generator& open(const char* bracket) {
        new_line() << bracket;
        ++depth_;
        return *this;
    }

    source_generator& close(const char* bracket) {
        if (depth_ > 0) --depth_;
        return new_line() << bracket;
    }

    source_generator& begin_function(const std::string& result, const std::string& name) {
        has_parameter_ = false;
        return new_line() << result << ' ' << name;
    }
    template <class Result> source_generator& begin_function(const std::string& name) {
        return begin_function(type_name<Result>(), name);
    }
    source_generator& begin_function_parameters() { return open("("); }
    source_generator& end_function_parameters() { return close(")").open("{"); }
    source_generator& end_function() { return close("}"); }

    source_generator& begin_kernel(const std::string& name) { return begin_function("kernel void", name); }
    source_generator& begin_kernel_parameters() { return begin_function_parameters(); }
    source_generator& end_kernel_parameters() { return end_function_parameters(); }
    source_generator& end_kernel() { return end_function(); }

    source_generator& parameter(const std::string& type, const std::string& name) {
        if (std::exchange(has_parameter_, true)) *this << ',';
        return new_line() << type << ' ' << name;
    }
    template <class T> source_generator& parameter(const std::string& name) { return parameter(type_name<T>(), name); }
    template <class T> source_generator& smem_parameter(const std::string& name = "smem") {
        return parameter<shared_ptr<T>>(name);
    }
    template <class T> source_generator& smem_declaration(const std::string& /*name*/ = "smem") { return *this; }
    source_generator& smem_static_var(const std::string& type, const std::string& name) {
        return new_line() << "local " << type << ' ' << name << ';';
    }

    /// The head of a loop in which the work-items share the indices below `bound`; on a CPU, in chunks.
    source_generator& grid_stride_loop(const std::string& index = "idx", const std::string& bound = "n") {
        new_line() << "for (ulong ";
        if (!on_cpu_)
            return *this << index << " = get_global_id(0); " << index << " < " << bound << "; " << index
                         << " += get_global_size(0))";
        return *this << "chunk_size = (" << bound << " + get_global_size(0) - 1) / get_global_size(0), " << index
                     << " = chunk_size * get_global_id(0), chunk_end = min((ulong)(" << bound << "), " << index
                     << " + chunk_size); " << index << " < chunk_end; ++" << index << ')';
    }

    source_generator& barrier(bool global = false) {
        return *this << "barrier(CLK_" << (global ? "GLOBAL" : "LOCAL") << "_MEM_FENCE);";
    }

    static std::string global_id(int axis) { return asking("global_id", axis); }
    static std::string global_size(int axis) { return asking("global_size", axis); }
    static std::string local_id(int axis) { return asking("local_id", axis); }
    static std::string local_size(int axis) { return asking("local_size", axis); }
    static std::string group_id(int axis) { return asking("group_id", axis); }
    static std::string num_groups(int axis) { return asking("num_groups", axis); }

    [[nodiscard]] std::string str() const { return text_.str(); }

private:
    std::ostringstream text_ = [] {
        std::ostringstream plain;
        plain.imbue(std::locale::classic());
        return plain;
    }();
    std::size_t depth_ = 0;
    bool has_parameter_ = false, on_cpu_ = false;

    static std::string asking(const char* what, int axis) {
        return fusel::detail::concat({"get_", what, "(", axis, ")"});
    }
};

} // namespace vex::backend
