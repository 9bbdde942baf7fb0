#pragma once

#include "core/graph/Parts.h"

#include <onnx/onnx_pb.h>

// Moving fields out of ONNX's messages and back. What is left in a message becomes the part's `extra`. An empty
// text is left, since a file may have it or lack it.

/// Moves a text field out of a message.
#define NETSMITH_TAKE(message, field)                                                                                  \
    ((message).field().empty() ? std::string() : std::move(*std::unique_ptr<std::string>((message).release_##field())))

/// Sets a text field of a message, unless the text is empty.
#define NETSMITH_PUT(message, field, text) ((text).empty() ? void() : (message).set_##field(text))

namespace netsmith {

using MetadataProtos = google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto>;

inline Metadata takeMetadata(MetadataProtos& entries) {
    Metadata metadata;
    for (const onnx::StringStringEntryProto& entry : entries)
        metadata.emplace_back(entry.key(), entry.value());
    entries.Clear();
    return metadata;
}

inline void putMetadata(const Metadata& metadata, MetadataProtos& entries) {
    for (const auto& [key, value] : metadata) {
        onnx::StringStringEntryProto& entry = *entries.Add();
        entry.set_key(key);
        entry.set_value(value);
    }
}

inline void putExtra(const std::string& extra, google::protobuf::MessageLite& message) {
    if (!extra.empty() && !message.MergeFromString(extra)) throw std::logic_error("A part's extra fields are damaged");
}

} // namespace netsmith
