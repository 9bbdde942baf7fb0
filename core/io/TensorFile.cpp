#include "core/io/TensorFile.h"

#include "core/Error.h"
#include "core/io/Files.h"
#include "core/io/Npy.h"
#include "core/io/Proto.h"
#include "core/io/Zip.h"

#include <onnx/onnx-data.pb.h>

namespace netsmith {
namespace {

namespace fs = std::filesystem;

template <class Proto>
Proto parse(const std::string& bytes) {
    Proto proto;
    if (!proto.ParseFromString(bytes)) throw Error(msg("It is neither a NumPy .npy file nor an ONNX .pb file."));
    return proto;
}

Datum toDatum(const onnx::SequenceProto& proto) {
    std::vector<Datum> items;
    for (const onnx::TensorProto& tensor : proto.tensor_values())
        items.emplace_back(fromProto(tensor).load());
    for (const onnx::SequenceProto& sequence : proto.sequence_values())
        items.push_back(toDatum(sequence));
    return Datum::sequence(std::move(items));
}

Datum toDatum(const onnx::OptionalProto& proto) {
    if (proto.has_tensor_value()) return fromProto(proto.tensor_value()).load();
    return proto.has_sequence_value() ? toDatum(proto.sequence_value()) : Datum();
}

template <class Read>
auto readNaming(const fs::path& path, Read read) {
    const std::string bytes = readFile(path);
    try {
        return read(bytes);
    } catch (const Error& error) {
        throw Error(msg("Cannot read '%1'. %2", path, error.message()));
    }
}

} // namespace

Tensor loadTensor(const fs::path& path) {
    return loadDatum(path, {}).tensor();
}

Datum loadDatum(const fs::path& path, const Type& type) {
    return readNaming(path, [&](const std::string& bytes) -> Datum {
        if (isNpy(bytes) || extensionOf(path) == ".npy") return decodeNpy(bytes);
        if (type.kind == Type::Kind::Sequence) return toDatum(parse<onnx::SequenceProto>(bytes));
        if (type.kind == Type::Kind::Optional) return toDatum(parse<onnx::OptionalProto>(bytes));
        return fromProto(parse<onnx::TensorProto>(bytes)).load();
    });
}

Feeds loadTensors(const fs::path& path) {
    return readNaming(path, [](const std::string& bytes) {
        Feeds feeds;
        forEachZipEntry(bytes, [&](std::string_view name, std::string_view content) {
            if (name.ends_with(".npy")) feeds.emplace(name.substr(0, name.rfind('.')), decodeNpy(content));
        });
        return feeds;
    });
}

void saveTensor(const Tensor& tensor, const fs::path& path) {
    saveWeight(tensor, path);
}

void saveWeight(const Weight& weight, const fs::path& path, Progress& progress) {
    // Strings are padded to the longest of all, and packed types are read whole anyway.
    const std::int64_t chunk = bitsOf(weight.type()) >= 8 ? 1 << 22 : weight.size();
    AtomicFile file(path);
    std::int64_t done = 0;
    do {
        progress.report(msg("Writing %1", path.filename()), done, weight.size());
        const auto [header, values] =
            encodeNpy(weight.loadRange(done, std::min(chunk, weight.size() - done)), weight.shape());
        if (done == 0) file.write(header);
        file.write(values.bytes());
        done += chunk;
    } while (done < weight.size());
    file.commit();
}

} // namespace netsmith
