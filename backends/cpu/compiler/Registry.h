#pragma once

#include "backends/cpu/compiler/Fusion.h"

namespace netsmith::cpu {

constexpr std::string_view microsoftDomain = "com.microsoft";

/// Says which nodes a kernel takes. Whatever no rule takes runs on the host.
struct KernelRule {
    enum class Role : std::uint8_t {
        /// Not worth leaving the host for.
        Light,
        /// As `Light`, and it only picks values of its first input, so it may work on quantized ones.
        Picks,
        /// As `Picks`, from all its inputs.
        Joins,
        /// Never runs on the host.
        Heavy,
    };

    std::string_view op;
    std::int64_t firstOpset = 1;
    /// Every attribute that it understands, separated by spaces.
    std::string_view attributes;
    /// May assume that every input and output is a tensor of a known type that views can hold.
    bool (*supports)(const Site&) = nullptr;
    std::unique_ptr<Kernel> (*build)(Fusion&) = nullptr;
    Role role = Role::Light;
    /// How many outputs it gives; 0 for any number.
    std::size_t outputs = 1;
    std::string_view domain;
};

using KernelRules = std::vector<KernelRule>;

/// Each is defined in the file of its name under kernels/.
KernelRules viewKernels();
KernelRules copyKernels();
KernelRules elementwiseKernels();
KernelRules quantizeKernels();
KernelRules poolingKernels();
KernelRules reductionKernels();
KernelRules layerKernels();
KernelRules matMulKernels();
KernelRules resizeKernels();

/// Inference refuses some models that the host runs all the same. Such a model goes to the host whole and unfolded,
/// since the host refuses it too once it is told the shapes.
bool failsInference(const Model& model, const Shapes& shapes);

/// The first rule that takes the node, or null.
const KernelRule* findKernel(const Site& site);

/// Support tests that many rules share.
bool always(const Site& site);
bool allFloat(const Site& site);

} // namespace netsmith::cpu
