#include "backends/onnxruntime/Library.h"

#include "core/Error.h"

#include <dlfcn.h>

namespace netsmith::ort {
namespace {

const OrtApi* loadApi() {
    // Local, since it carries an ONNX and a protobuf of its own.
    void* const library = dlopen("libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
    void* const entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
    if (entry == nullptr) throw Error(msg("ONNX Runtime cannot be loaded: %1", dlerror()));
    const OrtApiBase* const base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
    const OrtApi* const api = base->GetApi(ORT_API_VERSION);
    if (api == nullptr) throw Error(msg("ONNX Runtime %1 is too old.", base->GetVersionString()));
    return api;
}

Ort::Value toValue(const Tensor& tensor) {
    const Extents& shape = tensor.shape();
    const auto type = static_cast<ONNXTensorElementDataType>(tensor.type());
    if (tensor.type() == DataType::String) {
        Ort::Value value =
            Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(), type);
        for (std::size_t i = 0; i < tensor.strings().size(); ++i)
            value.FillStringTensorElement(tensor.strings()[i].c_str(), i);
        return value;
    }
    const Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
    return Ort::Value::CreateTensor(memory, const_cast<std::byte*>(tensor.bytes().data()), tensor.bytes().size(),
                                    shape.data(), shape.size(), type);
}

Tensor toTensor(Ort::Value value) {
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    const auto type = static_cast<DataType>(info.GetElementType());
    if (type == DataType::String) {
        std::vector<std::string> strings(info.GetElementCount());
        for (std::size_t i = 0; i < strings.size(); ++i)
            strings[i] = value.GetStringTensorElement(i);
        return Tensor::ofStrings(info.GetShape(), std::move(strings));
    }
    const auto owner = std::make_shared<Ort::Value>(std::move(value));
    return Tensor::view(type, info.GetShape(), owner->GetTensorMutableRawData(), owner);
}

} // namespace

Ort::Env& environment() {
    // Never destroyed, since tensors that it made may outlive any static.
    static Ort::Env* const shared = [] {
        Ort::InitApi(loadApi());
        auto* const created = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "netsmith");
        created->DisableTelemetryEvents();
        return created;
    }();
    return *shared;
}

Ort::Value toValue(const Datum& datum) {
    if (datum.isTensor()) return toValue(datum.tensor());
    std::vector<Ort::Value> items;
    for (const Datum& item : datum.items())
        items.push_back(toValue(item));
    if (datum.kind() == Datum::Kind::Map) return Ort::Value::CreateMap(items[0], items[1]);
    if (items.empty()) throw Error(msg("ONNX Runtime cannot be given an empty sequence."));
    return Ort::Value::CreateSequence(items);
}

Datum toDatum(Ort::Value value) {
    if (value == nullptr || !value.HasValue()) return {};
    if (value.IsTensor()) return toTensor(std::move(value));
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    Ort::ThrowOnError(Ort::GetApi().GetValueType(value, &kind));
    std::vector<Datum> items(value.GetCount());
    for (std::size_t i = 0; i < items.size(); ++i)
        items[i] = toDatum(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()));
    return kind == ONNX_TYPE_MAP ? Datum::map(items[0].tensor(), items[1].tensor()) : Datum::sequence(std::move(items));
}

} // namespace netsmith::ort
