#include "core/Text.h"
#include "core/io/ModelFile.h"
#include "core/io/Proto.h"

#include <onnx/checker.h>
#include <onnx/defs/parser.h>

namespace netsmith {

Model parseModel(const std::string& text) {
    const std::string whole =
        trimmed(text).starts_with('<') ? text : R"(<ir_version: 8, opset_import: ["" : 17]> )" + text;
    onnx::ModelProto proto;
    std::string failure;
    try {
        if (const auto status = onnx::OnnxParser::Parse(proto, whole.c_str()); !status.IsOK())
            failure = status.ErrorMessage();
    } catch (const std::exception& error) {
        failure = error.what();
    }
    if (!failure.empty()) throw Error(msg("This is not valid ONNX text: %1", failure));
    return fromSkeleton(std::move(proto), {});
}

void checkModel(const Model& model) {
    WeightTable unread;
    const onnx::ModelProto skeleton = toSkeleton(model, unread);
    try {
        onnx::checker::check_model(skeleton, true);
    } catch (const std::exception& error) {
        throw Error(msg("ONNX's checker refuses the model: %1", trimmed(error.what())));
    }
}

} // namespace netsmith
