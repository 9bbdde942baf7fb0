#pragma once

#include "core/graph/Weight.h"
#include "core/io/Files.h"

#include <onnx/onnx_pb.h>

namespace netsmith {

/// Where in a file a tensor's values are.
struct Payload {
    /// Null if `fault` says why it could not be opened.
    std::shared_ptr<const InputFile> file;
    std::int64_t offset = 0;
    std::int64_t length = 0;
    /// The field of TensorProto whose encoding they have.
    int field = onnx::TensorProto::kRawDataFieldNumber;
    /// What the model calls the file. Empty if it is the model's own.
    std::string location;
    Message fault;
};

/// A tensor as a file has it. It keeps its encoding and its other fields, so that a save changes nothing.
class StoredTensor final : public WeightSource {
public:
    /// With a payload, `proto` has all but the values.
    explicit StoredTensor(onnx::TensorProto proto, std::optional<Payload> payload = std::nullopt);

    /// Null if the weight has another source.
    static const StoredTensor* of(const Weight& weight) { return dynamic_cast<const StoredTensor*>(&weight.source()); }

    const onnx::TensorProto& proto() const { return m_proto; }
    const std::optional<Payload>& payload() const { return m_payload; }
    bool isExternal() const { return m_payload && !m_payload->location.empty(); }
    /// The message with its values inside.
    onnx::TensorProto complete() const;

    Tensor load() const override;
    Tensor loadRange(std::int64_t first, std::int64_t count) const override;
    Message fault() const override { return m_fault; }

private:
    Message findFault() const;
    bool payloadIsPlainBytes() const;

    onnx::TensorProto m_proto;
    std::optional<Payload> m_payload;
    Message m_fault;
};

/// A sparse tensor as a file has it. It loads as a dense one.
class StoredSparseTensor final : public WeightSource {
public:
    explicit StoredSparseTensor(onnx::SparseTensorProto proto);

    /// Null if the weight has another source.
    static const StoredSparseTensor* of(const Weight& weight) {
        return dynamic_cast<const StoredSparseTensor*>(&weight.source());
    }

    const onnx::SparseTensorProto& proto() const { return m_proto; }
    Tensor load() const override;

private:
    onnx::SparseTensorProto m_proto;
};

} // namespace netsmith
