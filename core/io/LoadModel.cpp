#include "core/Limits.h"
#include "core/Text.h"
#include "core/io/ModelFile.h"
#include "core/io/Proto.h"
#include "core/io/ProtoFields.h"
#include "core/io/ProtoTensors.h"
#include "core/io/StoredTensor.h"
#include "core/io/Wire.h"

#include <google/protobuf/io/coded_stream.h>

#include <utility>

namespace netsmith {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

/// While loading, values inside the model file are described like external ones, with their field under this key.
constexpr std::string_view fieldKey = "netsmith.field";

/// What a file that is no model seems to be, from its first bytes.
Message describeOtherFormat(const InputFile& file) {
    const std::string head = file.read(0, std::min<std::int64_t>(file.size(), 64));
    const std::string_view identifier = std::string_view(head).substr(std::min<std::size_t>(4, head.size()), 4);
    const std::string text = toLower(trimmed(head));
    if (head.empty()) return msg("It is empty.");
    if (head.starts_with("version https://git-lfs"))
        return msg("It is a Git LFS pointer. Run 'git lfs pull' to fetch the model.");
    if (head.starts_with("PK\x03\x04"))
        return msg("It is a zip archive, as PyTorch and Keras checkpoints are. Export the model to ONNX first.");
    if (head.starts_with("\x80"))
        return msg("It is a Python pickle, as older PyTorch checkpoints are. Export the model to ONNX first.");
    if (identifier == "TFL3") return msg("It is a TensorFlow Lite (TFLite) model. Convert it to ONNX first.");
    if (identifier == "ORTM")
        return msg("It is in ONNX Runtime's own .ort format. Open the .onnx file that it was made from.");
    if (head.starts_with("\x89HDF")) return msg("It is an HDF5 file, as Keras models are. Convert it to ONNX first.");
    if (head.starts_with("GGUF")) return msg("It is a GGUF model.");
    if (head.starts_with("\x1F\x8B")) return msg("It is compressed with gzip. Unpack it first.");
    if (head.size() > 9 && head.compare(8, 2, "{\"") == 0)
        return msg("It is a safetensors file, which holds weights but no graph.");
    if (text.starts_with("<!doctype") || text.starts_with("<html"))
        return msg("It is a web page; the download probably failed.");
    if (head.starts_with("\x08")) return msg("It starts like one, but is truncated or damaged.");
    return msg("Its content is in another format, or damaged.");
}

bool holdsValues(const wire::Field& field) {
    constexpr std::array<int, 6> fields{TensorProto::kRawDataFieldNumber,    TensorProto::kFloatDataFieldNumber,
                                        TensorProto::kDoubleDataFieldNumber, TensorProto::kInt32DataFieldNumber,
                                        TensorProto::kInt64DataFieldNumber,  TensorProto::kUint64DataFieldNumber};
    return std::ranges::contains(fields, field.number);
}

/// Copies a tensor, with a note of where its values are in place of them.
void cutValues(wire::Reader& reader, wire::Range tensor, std::string& out) {
    std::optional<wire::Field> values;
    std::string rest;
    for (wire::Range unread = tensor; unread.size() > 0;) {
        const wire::Field field = reader.next(unread);
        // Values in several pieces are left to protobuf.
        if (holdsValues(field) && (values || !field.hasLength)) return reader.append(tensor, out);
        if (holdsValues(field))
            values = field;
        else
            reader.append(field.whole, rest);
    }
    if (!values || values->content.size() <= inlineWeightBytes) return reader.append(tensor, out);
    TensorProto note;
    putMetadata({{std::string(fieldKey), std::to_string(values->number)},
                 {"offset", std::to_string(values->content.begin)},
                 {"length", std::to_string(values->content.size())}},
                *note.mutable_external_data());
    out += rest + note.SerializeAsString();
}

onnx::ModelProto readWithoutValues(const InputFile& file, Progress& progress) {
    wire::Reader reader(file);
    const wire::Rope rope = wire::rewriteTensors(reader, inlineWeightBytes, [&](wire::Range tensor, wire::Rope& out) {
        progress.check();
        cutValues(reader, tensor, out.bytes);
    });
    if (!std::in_range<int>(rope.size())) throw Error(msg("Its graph takes more than 2 GB, even without its weights."));
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(rope.bytes.data()),
                                                  static_cast<int>(rope.size()));
    // Far enough past our own limit for that one to give the message.
    stream.SetRecursionLimit(10 * limits::graphNesting);
    onnx::ModelProto proto;
    if (!proto.ParseFromCodedStream(&stream) || !proto.has_graph()) throw wire::Malformed();
    return proto;
}

/// Finds the values that tensors refer to, in the model's file or beside it.
class PayloadFinder {
public:
    explicit PayloadFinder(std::shared_ptr<const InputFile> model) : m_model(std::move(model)) {}

    /// Takes the reference out of the tensor. Nothing if it holds its values.
    std::optional<Payload> take(TensorProto& tensor) {
        const bool external = tensor.data_location() == TensorProto::EXTERNAL;
        if (!external && (tensor.external_data_size() < 3 || tensor.external_data().rbegin()[2].key() != fieldKey))
            return std::nullopt;
        std::map<std::string, std::string, std::less<>> entries;
        for (auto& [key, value] : takeMetadata(*tensor.mutable_external_data()))
            entries[key] = std::move(value);
        if (external) tensor.clear_data_location();

        Payload payload = external ? open(entries["location"]) : Payload{.file = m_model};
        if (!payload.file) return payload;
        const auto number = [&](std::string_view key, std::int64_t absent) {
            const auto found = entries.find(key);
            return found != entries.end() ? parseInteger(found->second).value_or(-1) : absent;
        };
        if (!external) payload.field = static_cast<int>(number(fieldKey, 0));
        payload.offset = number("offset", 0);
        payload.length = number("length", expectedBytes(tensor));
        if (payload.offset < 0 || payload.length < 0 || payload.length > payload.file->size() - payload.offset)
            payload.fault = msg(
                "'%1' is too short for the weights that it should hold: it is truncated, or belongs to another model.",
                payload.file->path());
        return payload;
    }

private:
    static std::int64_t expectedBytes(const TensorProto& tensor) {
        try {
            return packedBytes(static_cast<DataType>(tensor.data_type()),
                               elementCount({tensor.dims().begin(), tensor.dims().end()}));
        } catch (const Error&) {
            return 0;
        }
    }

    const Payload& open(const std::string& location) {
        const auto [entry, isNew] =
            m_files.try_emplace(location, Payload{.location = location.empty() ? "?" : location});
        if (!isNew) return entry->second;
        try {
            entry->second.file = std::make_shared<InputFile>(checkedPath(location));
        } catch (const Error& error) {
            entry->second.fault = error.message();
        }
        return entry->second;
    }

    /// Download caches link the model and its weights into one other folder, so the model's real folder counts too.
    fs::path checkedPath(const std::string& location) const {
        const fs::path folder = fs::absolute(m_model->path()).parent_path();
        const fs::path path = folder / location;
        std::error_code ignored;
        const fs::path real = fs::weakly_canonical(path, ignored);
        if (location.contains('\0') || fs::path(location).is_absolute() ||
            !isInside(path.lexically_normal(), folder.lexically_normal()) ||
            (!isInside(real, fs::canonical(folder, ignored)) &&
             !isInside(real, fs::canonical(m_model->path(), ignored).parent_path())))
            throw Error(msg("The weights file '%1' is outside the model's folder, which is not allowed.", location));
        if (!fs::exists(path, ignored))
            throw Error(msg("The weights file '%1' is missing. It belongs in '%2'.", location, folder));
        return path;
    }

    std::shared_ptr<const InputFile> m_model;
    std::map<std::string, Payload> m_files;
};

/// Inference and inlining go through a function once for each call, so that is the size that counts.
void requireBoundedCalls(const Model& model) {
    std::unordered_map<GraphId, std::int64_t> sizes;
    const auto sizeOf = [&](this const auto& self, GraphId graph, int depth) -> std::int64_t {
        if (depth > 2 * limits::graphNesting)
            throw Error(msg("Its functions are nested more than %1 deep.", limits::graphNesting));
        if (const auto [known, isNew] = sizes.try_emplace(graph, 0); !isNew) return known->second;
        std::int64_t size = 0;
        for (const NodeId node : model.nodes(graph)) {
            std::vector<GraphId> inner = model[node].subgraphs();
            if (const GraphId function = model.function(model[node])) inner.push_back(function);
            ++size;
            for (const GraphId body : inner)
                size += self(body, depth + 1);
            if (size > limits::nodes)
                throw Error(msg("With its functions expanded, it has more than %1 nodes.", limits::nodes));
        }
        return sizes[graph] = size;
    };
    sizeOf(mainGraph, 0);
}

} // namespace

Model loadModel(const fs::path& path, Progress& progress) {
    progress.report(msg("Reading %1", path.filename()));
    const auto file = std::make_shared<const InputFile>(path);
    try {
        onnx::ModelProto proto = readWithoutValues(*file, progress);
        WeightTable table;
        PayloadFinder finder(file);
        forEachTensor(proto, [&](TensorProto& tensor, bool isWeight) {
            std::optional<Payload> payload = finder.take(tensor);
            if (!payload) return;
            auto stored = std::make_shared<const StoredTensor>(tensor, std::move(payload));
            if (isWeight) {
                makeStub(tensor, table.size());
                table.emplace_back(std::move(stored));
            } else {
                tensor = stored->complete();
            }
        });
        const bool hasFunctions = proto.functions_size() > 0;
        Model model = fromSkeleton(std::move(proto), table);
        if (hasFunctions) requireBoundedCalls(model);
        return model;
    } catch (const wire::Malformed&) {
        throw Error(msg("'%1' is not an ONNX model. %2", path, describeOtherFormat(*file)));
    } catch (const Error& error) {
        throw Error(msg("Cannot open '%1'. %2", path, error.message()));
    }
}

} // namespace netsmith
