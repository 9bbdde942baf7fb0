#pragma once

#include "core/processing/Answer.h"
#include "core/processing/Processing.h"
#include "core/runtime/Backend.h"

namespace netsmith {

struct SampleOptions {
    /// Prepares images for a model that has none attached, and decodes its outputs. The model stays as it is.
    std::optional<Processing> processing;
    /// The most samples to take; 0 takes all. The subset depends only on the seed and the sorted file names.
    std::size_t limit = 0;
    std::uint32_t seed = 0;
};

/// Images, or one .npy, .npz or .pb file a sample, as feeds for a model. A file is read only when it is asked for.
/// They suit any model with the same inputs and outputs, such as its quantized form. Copies are cheap, and every
/// member is safe from any thread.
class Samples {
public:
    /// `path` is a folder, which is searched at any depth, or one file. Throws if it holds no samples, or images for a
    /// model without processing.
    Samples(const Model& model, const std::filesystem::path& path, const Context& context,
            const SampleOptions& options = {});

    std::size_t size() const;
    /// In the order of their names.
    const std::filesystem::path& path(std::size_t index) const;
    /// Throws, naming the file, if it cannot be read or does not suit the model.
    Feeds feeds(std::size_t index) const;
    /// Decodes what the model gave for that sample: all its outputs, in order. Of kind `None` without processing.
    Answer answer(std::size_t index, const std::vector<Datum>& outputs) const;

private:
    struct State;
    std::shared_ptr<State> m_state;
};

/// Feeds for an end-to-end model from images of several sizes: wide, tall, odd and small, unless its size is fixed.
/// They are cut from the images at `samples`, or are drawn patterns if it has none. Empty if the model takes no image.
std::vector<Feeds> feedsOfSeveralSizes(const Model& model, const std::filesystem::path& samples,
                                       const Context& context);

} // namespace netsmith
