#include "core/processing/Harness.h"

#include "core/Text.h"
#include "core/io/Files.h"
#include "core/io/ImageFile.h"
#include "core/io/TensorFile.h"
#include "core/processing/EndToEnd.h"
#include "core/processing/Fit.h"
#include "core/processing/Frames.h"
#include "core/processing/ResultStages.h"

#include <ranges>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> namesOf(const Model& model, const std::vector<ValueId>& values) {
    std::vector<std::string> names;
    names.reserve(values.size());
    for (const ValueId value : values)
        names.push_back(model[value].name);
    return names;
}

/// The same file in the folder of another source.
fs::path namesake(const fs::path& file, const std::string& first, const std::string& other) {
    for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path())
        if (folder.filename() == first) return folder.parent_path() / other / file.lexically_relative(folder);
    throw Error(msg("The model takes several images. Put them under equal names into folders called '%1' and '%2'.",
                    first, other));
}

} // namespace

Harness::Harness(const Model& model, const std::optional<Processing>& processing, std::string_view host,
                 const Context& context)
    : m_inputs(model), m_outputs(namesOf(model, model.outputs())), m_processing(attachedProcessing(model)) {
    if (processing && m_processing)
        throw Error(msg("The model has its processing attached already. Leave the other one out."));
    if (processing) m_processing = fitOnHost(*processing, model, Shapes(model));
    m_host = HostStages::of(model, m_processing.value_or(Processing()));
    if (!m_processing) return;
    fitLabels(*m_processing, m_host.classCount);
    m_sources = m_processing->sources();
    addDefaults();
    for (const auto& [stage, graph] : {std::pair(&m_before, &m_host.before), std::pair(&m_after, &m_host.after)}) {
        if (!*graph) continue;
        stage->session = context.backends[host].compile(**graph, {.threads = context.threads, .sharesCores = true});
        stage->inputs = namesOf(**graph, (*graph)->inputs());
        stage->outputs = namesOf(**graph, (*graph)->outputs());
    }
}

void Harness::addDefaults() {
    if (const auto* nms = m_processing->find<stage::Nms>()) m_defaults = thresholdFeeds(nms->score, nms->iou);
    for (const InputList::Input& input : m_inputs.inputs()) {
        const auto found = m_processing->inputs.find(input.name);
        if (found == m_processing->inputs.end() || !found->second.chain.stages.empty()) continue;
        const Binding& binding = found->second;
        m_defaults[input.name] = boundTensor(input.name, binding, input.type);
        if (binding.state.empty()) continue;
        const auto output = std::ranges::find(m_outputs, binding.state);
        if (output == m_outputs.end())
            throw Error(
                msg("The input '%1' takes its state from '%2', which is no output.", input.name, binding.state));
        m_states[input.name] = output - m_outputs.begin();
    }
}

std::span<const std::string> Harness::labels() const {
    return m_processing ? std::span(m_processing->labels) : std::span<const std::string>();
}

bool Harness::isOpen(const std::string& input) const {
    const auto fromImage = [&](const ImageSource& source) {
        return input == source.name || input == sizeInputName(source);
    };
    return !m_defaults.contains(input) && !std::ranges::contains(m_host.prepared, input) &&
           std::ranges::none_of(m_sources, fromImage);
}

void Harness::requireImages() const {
    if (m_sources.empty())
        throw Error(msg("The model has no processing that turns an image into its input. Attach some, or name it with "
                        "--processing; the presets are: %1.",
                        join(presetNames())));
}

std::vector<fs::path> Harness::list(const fs::path& path) const {
    if (!fs::exists(path)) throw Error(msg("'%1' does not exist.", path));
    if (!fs::is_directory(path)) return {path};
    const bool inFolders = m_sources.size() > 1 && fs::is_directory(path / m_sources.front().name);
    std::vector<fs::path> files =
        listFiles(inFolders ? path / m_sources.front().name : path, m_sources.empty() ? isTensorFile : isImageFile);
    if (!files.empty()) return files;
    files = listFiles(path, m_sources.empty() ? isImageFile : isTensorFile);
    if (files.empty()) throw Error(msg("The folder '%1' holds no images, and no .npy, .npz or .pb files.", path));
    if (isImageFile(files.front())) requireImages();
    return files;
}

Feeds Harness::read(const fs::path& file) const {
    if (!isTensorFile(file)) {
        requireImages();
        Feeds given;
        for (const ImageSource& source : m_sources)
            given[source.name] =
                readFrame(given.empty() ? file : namesake(file, m_sources.front().name, source.name), source);
        return given;
    }
    std::vector<const InputList::Input*> open;
    for (const InputList::Input& input : m_inputs.inputs())
        if (!m_defaults.contains(input.name)) open.push_back(&input);
    if (extensionOf(file) == ".npz") {
        Feeds given = loadTensors(file);
        if (given.size() == 1 && open.size() == 1) return {{open.front()->name, given.begin()->second}};
        return given;
    }
    if (open.size() != 1)
        throw Error(msg("'%1' holds one tensor, but the model takes %2. Use an .npz file with an array for each.", file,
                        open.size()));
    return {{open.front()->name, loadDatum(file, open.front()->type)}};
}

Feeds Harness::give(const Tensor& rgb) const {
    requireImages();
    Feeds given;
    for (const ImageSource& source : m_sources)
        given[source.name] = toFrame(rgb, source);
    return given;
}

std::optional<std::vector<Datum>> Harness::Stage::run(const Feeds& pool) const {
    Feeds feeds;
    for (const std::string& name : inputs) {
        const auto found = pool.find(name);
        if (found == pool.end()) return std::nullopt;
        feeds.insert(*found);
    }
    const std::scoped_lock lock(mutex);
    return session->run(feeds);
}

Feeds Harness::completed(const Feeds& given) const {
    Feeds pool = given;
    pool.insert(m_defaults.begin(), m_defaults.end());
    for (const ImageSource& source : m_sources) {
        const auto frame = pool.find(source.name);
        if (frame == pool.end()) continue;
        // A network that is fed by the host may call its own input as the image is called.
        if (frame->second.type().rank() != typeOf(source).rank() ||
            frame->second.type().element != typeOf(source).element)
            continue;
        pool.try_emplace(sizeInputName(source), Tensor::list(frameSize(frame->second.tensor(), source)));
    }
    return pool;
}

Feeds Harness::prepare(const Feeds& given) const {
    Feeds pool = completed(given);
    if (m_before.session && pool.contains(sizeInputName(m_sources.front())))
        if (const std::optional<std::vector<Datum>> prepared = m_before.run(pool))
            for (const auto& [name, value] : std::views::zip(m_host.prepared, *prepared))
                pool[name] = value;

    Feeds feeds;
    for (const auto& [name, value] : pool) {
        const bool taken = std::ranges::contains(m_inputs.inputs(), name, &InputList::Input::name);
        const bool ours = !given.contains(name) || m_defaults.contains(name) ||
                          std::ranges::contains(m_sources, name, &ImageSource::name);
        if (taken || !ours) feeds.emplace(name, value);
    }
    m_inputs.check(feeds);
    return feeds;
}

NamedResults Harness::finish(const Feeds& given, const std::vector<Datum>& outputs) const {
    NamedResults results;
    std::optional<std::vector<Datum>> finished;
    if (m_after.session) {
        Feeds pool = completed(given);
        for (std::size_t i = 0; i < outputs.size(); ++i)
            pool[outputInputName(i)] = outputs[i];
        finished = m_after.run(pool);
    }
    for (std::size_t i = 0; finished && i < finished->size(); ++i)
        results.emplace_back(m_after.outputs[i], (*finished)[i]);
    for (std::size_t i = 0; i < m_outputs.size(); ++i)
        if (!finished || std::ranges::contains(m_host.untouched, i)) results.emplace_back(m_outputs[i], outputs.at(i));
    return results;
}

Feeds Harness::keptForFinish(const Feeds& given) const {
    Feeds pool = completed(given);
    std::erase_if(pool, [&](const auto& entry) { return !std::ranges::contains(m_after.inputs, entry.first); });
    return pool;
}

Answer Harness::decode(const NamedResults& results) const {
    return m_processing && !m_processing->after.empty() ? decodeAnswer({results.begin(), results.end()}) : Answer();
}

Feeds Harness::nextState(const std::vector<Datum>& outputs) const {
    Feeds state;
    for (const auto& [input, place] : m_states)
        state[input] = outputs.at(place);
    return state;
}

Message aboutFile(const fs::path& file, const Error& error) {
    return error.message().text().contains(file.string()) ? error.message() : msg("'%1': %2", file, error.message());
}

Feeds thresholdFeeds(double score, double iou) {
    return {{std::string(scoreThresholdName), Tensor::list<float>({static_cast<float>(score)})},
            {std::string(iouThresholdName), Tensor::list<float>({static_cast<float>(iou)})}};
}

} // namespace netsmith
