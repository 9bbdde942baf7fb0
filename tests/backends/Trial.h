#pragma once

#include "tests/support/Support.h"

#include <random>

namespace netsmith::test {

using Tensors = std::map<std::string, Tensor>;

/// A small model with values for its inputs.
struct Trial {
    /// Nodes in ONNX's text format. The output is `y`.
    std::string body;
    Tensors inputs;
    Tensors weights;
    int opset = 19;
    /// Goes after the graph.
    std::string functions;

    /// With `openSizes`, the inputs' sizes are symbols.
    Model model(bool openSizes = false) const;
    Feeds feeds() const { return {inputs.begin(), inputs.end()}; }
    /// On `cpu`.
    Tensor run(const SessionOptions& options = {}) const;
    /// The kernels that `cpu` runs, in order, apart from copies between layouts. The host's are "host".
    QStringList kernels() const;
    /// Empty if `cpu` agrees with ONNX Runtime, with fixed sizes and with open ones. Otherwise it shows the graph.
    QString mismatch(double relative = 1e-5) const;
    /// As `mismatch`, and nothing may run on the host.
    QString nativeMismatch(double relative = 1e-5) const;
};

std::vector<Layer> layersOf(const Model& model, const Feeds& feeds, const SessionOptions& options = {});

/// Seeded choices.
class Dice {
public:
    explicit Dice(std::uint32_t seed) : m_random(seed) {}

    /// Both ends included.
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return std::uniform_int_distribution(low, high)(m_random);
    }
    bool flip() { return between(0, 1) == 1; }
    template <class T>
    T among(std::initializer_list<T> choices) {
        return choices.begin()[between(0, std::ssize(choices) - 1)];
    }
    Extents permutation(int rank);
    Tensor floats(const Extents& shape) { return randomTensor(DataType::Float32, shape, m_random()); }
    Tensor integers(DataType type, const Extents& shape, std::int64_t low, std::int64_t high);

private:
    std::mt19937 m_random;
};

/// "[1,2,3]".
std::string listText(const Extents& values);
Tensor filled(DataType type, const Extents& shape, double value);

/// A row of test data for each instruction set that our vector code has for this machine.
void addInstructionSetRows();
/// Limits the vector code to the current row's instruction set while it lives.
class InstructionSet {
public:
    InstructionSet();
    InstructionSet(const InstructionSet&) = delete;
    InstructionSet& operator=(const InstructionSet&) = delete;
    ~InstructionSet();
};

} // namespace netsmith::test
