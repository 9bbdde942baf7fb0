#include "core/Text.h"
#include "core/io/ModelFile.h"
#include "core/io/Proto.h"
#include "core/io/ProtoFields.h"
#include "core/io/ProtoTensors.h"
#include "core/io/StoredTensor.h"
#include "core/io/Wire.h"

#include <limits>
#include <set>
#include <utility>

namespace netsmith {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;
using Sink = std::function<void(std::span<const std::byte>)>;

/// The most that protobuf reads, less room for the headers that splicing adds.
constexpr std::int64_t largestFile = std::numeric_limits<std::int32_t>::max() - (1 << 24);

const Payload* payloadOf(const Weight& weight) {
    const StoredTensor* stored = StoredTensor::of(weight);
    return stored != nullptr && stored->payload() ? &*stored->payload() : nullptr;
}

bool isExternal(const Weight& weight) {
    const Payload* payload = payloadOf(weight);
    return payload != nullptr && !payload->location.empty();
}

std::int64_t storedBytes(const Weight& weight) {
    const Payload* payload = payloadOf(weight);
    return payload != nullptr ? payload->length : weight.byteSize();
}

/// Writes weights, and reports how far it has come.
class WeightCopier {
public:
    WeightCopier(const WeightTable& table, Progress& progress) : m_progress(progress) {
        for (const Weight& weight : table) {
            if (const Payload* payload = payloadOf(weight); payload != nullptr && !payload->fault.empty())
                throw Error(payload->fault);
            m_total += storedBytes(weight);
        }
    }

    /// In the encoding that the weight came in, or with `raw`, always as plain bytes.
    void copy(const Weight& weight, bool raw, const Sink& sink) {
        constexpr std::int64_t chunk = 1 << 22;
        const Payload* payload = payloadOf(weight);
        if (payload == nullptr || (raw && payload->field != TensorProto::kRawDataFieldNumber)) {
            sink(weight.load().bytes());
            return advance(storedBytes(weight));
        }
        for (std::int64_t done = 0; done < payload->length; done += chunk) {
            const std::int64_t size = std::min(chunk, payload->length - done);
            if (std::ssize(m_buffer) < size) m_buffer.resize(size);
            payload->file->read(payload->offset + done, std::span(m_buffer).first(size));
            sink(std::span(m_buffer).first(size));
            advance(size);
        }
    }

private:
    void advance(std::int64_t bytes) { m_progress.report(msg("Writing weights"), m_done += bytes, m_total); }

    Progress& m_progress;
    std::int64_t m_total = 0;
    std::int64_t m_done = 0;
    std::vector<std::byte> m_buffer;
};

/// Writes the skeleton with the weights in place of its stubs.
void writeSpliced(const onnx::ModelProto& skeleton, const WeightTable& table, WeightCopier& copier, const Sink& sink) {
    wire::Reader reader(skeleton.SerializeAsString());
    const std::int64_t smallest = table.empty() ? std::numeric_limits<std::int64_t>::max() : 0;
    const wire::Rope rope = wire::rewriteTensors(reader, smallest, [&](wire::Range range, wire::Rope& out) {
        reader.append(range, out.bytes);
        TensorProto tensor;
        putExtra(out.bytes, tensor);
        const std::optional<std::size_t> index = stubIndex(tensor);
        if (!index || *index >= table.size()) return;
        const Weight& weight = table[*index];
        const Payload* payload = payloadOf(weight);
        tensor.clear_external_data();
        if (payload == nullptr || !StoredTensor::of(weight)->proto().has_data_location())
            tensor.clear_data_location();
        else
            tensor.set_data_location(TensorProto::DEFAULT);
        out.gapBytes = storedBytes(weight);
        out.bytes = tensor.SerializeAsString() +
                    wire::header(payload != nullptr ? payload->field : TensorProto::kRawDataFieldNumber, out.gapBytes);
        out.gaps.push_back({out.bytes.size(), weight});
    });
    const std::span<const std::byte> bytes = std::as_bytes(std::span(rope.bytes));
    std::size_t written = 0;
    for (const wire::Rope::Gap& gap : rope.gaps) {
        sink(bytes.subspan(written, gap.at - written));
        written = gap.at;
        copier.copy(gap.weight, false, sink);
    }
    sink(bytes.subspan(written));
}

/// The weights that go beside a model file. Two files cannot be replaced at once, so this never writes to a file that
/// the old model reads: weights that are already in one stay there, and the others go into a new one.
class ExternalWeights {
public:
    explicit ExternalWeights(const fs::path& model)
        : m_folder(fs::absolute(model).parent_path()), m_prefix(model.filename().string() + ".netsmith-"),
          m_old(filesReadBy(model)) {}
    ExternalWeights(const ExternalWeights&) = delete;
    ExternalWeights& operator=(const ExternalWeights&) = delete;

    /// Until the model is in place, the new file belongs to nothing.
    ~ExternalWeights() {
        if (!m_newName.empty()) remove(m_newName);
    }

    void place(const Weight& weight, TensorProto& tensor, WeightCopier& copier) {
        const Payload* payload = payloadOf(weight);
        if (isExternal(weight) && m_old.contains(payload->location) &&
            payload->file->isAt(m_folder / payload->location)) {
            m_kept.insert(payload->location);
            return refer(tensor, payload->location, payload->offset, payload->length);
        }
        AtomicFile& file = newFile();
        // Runtimes map large weights, which needs them aligned to pages.
        const std::int64_t alignment = storedBytes(weight) >= (1 << 20) ? 4096 : 16;
        file.write(std::string((alignment - (file.size() % alignment)) % alignment, '\0'));
        const std::int64_t offset = file.size();
        copier.copy(weight, true, [&](std::span<const std::byte> bytes) { file.write(bytes); });
        refer(tensor, m_newName, offset, file.size() - offset);
    }

    void commitWith(AtomicFile& model) {
        if (m_newFile && model.replaces()) m_newFile->sync();
        if (m_newFile) m_newFile->commit();
        model.commit();
        m_newName.clear();
        for (const std::string& name : m_old)
            if (!m_kept.contains(name) && isOurs(name)) remove(name);
    }

private:
    static constexpr std::string_view suffix = ".data";

    static std::set<std::string> filesReadBy(const fs::path& model) {
        WeightTable table;
        try {
            toSkeleton(loadModel(model), table, Stubs::LargeOrExternal);
        } catch (const Error&) {
            return {};
        }
        std::set<std::string> names;
        for (const Weight& weight : table)
            if (isExternal(weight)) names.insert(payloadOf(weight)->location);
        return names;
    }

    static void refer(TensorProto& tensor, const std::string& location, std::int64_t offset, std::int64_t length) {
        tensor.clear_external_data();
        putMetadata({{"location", location}, {"offset", std::to_string(offset)}, {"length", std::to_string(length)}},
                    *tensor.mutable_external_data());
    }

    bool isOurs(std::string_view name) const {
        if (!name.starts_with(m_prefix)) return false;
        name.remove_prefix(m_prefix.size());
        return name.ends_with(suffix) && parseInteger(name.substr(0, name.size() - suffix.size()));
    }

    AtomicFile& newFile() {
        std::error_code ignored;
        for (int number = 1; !m_newFile; ++number) {
            const std::string name = m_prefix + std::to_string(number) + std::string(suffix);
            if (m_old.contains(name) || fs::exists(fs::symlink_status(m_folder / name, ignored))) continue;
            m_newFile.emplace(m_folder / name);
            m_newName = name;
        }
        return *m_newFile;
    }

    void remove(const std::string& name) const {
        std::error_code ignored;
        fs::remove(m_folder / name, ignored);
    }

    fs::path m_folder;
    std::string m_prefix;
    std::set<std::string> m_old;
    std::set<std::string> m_kept;
    std::string m_newName;
    std::optional<AtomicFile> m_newFile;
};

template <class Predicate>
bool fitsOneFile(const onnx::ModelProto& skeleton, const WeightTable& table, Predicate isInside) {
    auto size = static_cast<std::int64_t>(skeleton.ByteSizeLong());
    for (const Weight& weight : table)
        if (isInside(weight)) size += storedBytes(weight);
    return size <= largestFile;
}

} // namespace

void saveModel(const Model& model, const fs::path& path, Progress& progress) {
    progress.report(msg("Writing %1", path.filename()));
    WeightTable table;
    onnx::ModelProto skeleton = toSkeleton(model, table, Stubs::LargeOrExternal);
    for (const Weight& weight : table)
        if (isExternal(weight) && payloadOf(weight)->file && payloadOf(weight)->file->isAt(path))
            throw Error(msg("Cannot write '%1': it holds the model's weights.", path));
    WeightCopier copier(table, progress);
    AtomicFile file(path);
    ExternalWeights external(path);

    // Each weight stays on the side where it was. New ones go outside if others are.
    const bool hasExternal = std::ranges::any_of(table, isExternal);
    const auto staysInside = [&](const Weight& weight) {
        return payloadOf(weight) != nullptr ? !isExternal(weight) : !hasExternal;
    };
    const bool fits = fitsOneFile(skeleton, table, staysInside);
    forEachTensor(skeleton, [&](TensorProto& tensor, bool /*isWeight*/) {
        if (const auto index = stubIndex(tensor); index && !(fits && staysInside(table.at(*index))))
            external.place(table.at(*index), tensor, copier);
    });
    writeSpliced(skeleton, table, copier, [&](std::span<const std::byte> bytes) { file.write(bytes); });
    progress.check();
    external.commitWith(file);
}

std::string serializeModel(const Model& model, NamedWeights* leftOut) {
    constexpr std::int64_t large = 1 << 16;
    WeightTable table;
    onnx::ModelProto skeleton = toSkeleton(model, table);
    for (TensorProto& tensor : *skeleton.mutable_graph()->mutable_initializer()) {
        const std::optional<std::size_t> index = stubIndex(tensor);
        if (leftOut == nullptr || !index || storedBytes(table[*index]) < large || bitsOf(table[*index].type()) < 8)
            continue;
        leftOut->emplace_back(tensor.name(), std::exchange(table[*index], {}));
        tensor.mutable_external_data(0)->set_value("weights");
    }
    if (!fitsOneFile(skeleton, table, [](const Weight&) { return true; }))
        throw Error(msg("The model does not fit into one file of 2 GB."));
    WeightCopier copier(table, Progress::none());
    std::string result;
    writeSpliced(skeleton, table, copier, [&](std::span<const std::byte> bytes) {
        result.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    });
    return result;
}

} // namespace netsmith
