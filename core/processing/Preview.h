#pragma once

#include "core/processing/Harness.h"
#include "core/processing/StageBuilder.h"

namespace netsmith {

/// What one stage makes of an image.
struct StagePreview {
    /// RGB. Normalized values are stretched to the range of a byte.
    Tensor picture;
    /// For a stage after the network: what to draw on the picture.
    Answer answer;
    /// The shape and the range of each value.
    std::string description;
};

struct Preview {
    StagePreview source;
    /// These end at the first stage that fails.
    std::vector<StagePreview> before;
    std::optional<StagePreview> network;
    std::vector<StagePreview> after;
    std::vector<std::string> labels;

    /// Empty if the processing suits the network.
    Message problem;
    std::optional<StageError::Place> place;
};

/// Shows every stage of some processing, on the reference target. Keeps the network compiled. Safe from any thread.
class Previewer {
public:
    explicit Previewer(Model network) : m_network(std::move(network)) {}

    /// `image` is RGB. What is wrong with the processing becomes the preview's problem.
    Preview preview(const Processing& processing, const Tensor& image, const Context& context);

private:
    void fill(Preview& preview, Processing processing, const Tensor& image, const Context& context);

    std::mutex m_mutex;
    Model m_network;
    std::optional<Shapes> m_shapes;
    std::unique_ptr<Session> m_session;
};

} // namespace netsmith
