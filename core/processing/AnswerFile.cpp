#include "core/processing/AnswerFile.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/Files.h"
#include "core/io/Labels.h"
#include "core/io/Table.h"

#include <nlohmann/json.hpp>

namespace netsmith {
namespace {

using Json = nlohmann::ordered_json;

/// With the digits of a float, not those of the double that holds it.
double shortest(float value) {
    return parseReal(toExactText(value)).value_or(value);
}

Json numbers(std::span<const float> values) {
    Json list = Json::array();
    for (const float value : values)
        list.push_back(shortest(value));
    return list;
}

Json classJson(std::int64_t index, std::span<const std::string> labels, const char* key, float value) {
    Json object{{"class", index}};
    if (!labels.empty()) object["label"] = labelOf(labels, index);
    object[key] = shortest(value);
    return object;
}

bool isJson(const std::filesystem::path& path) {
    if (extensionOf(path) != ".json" && extensionOf(path) != ".csv")
        throw Error(msg("'%1' must end in .json or .csv.", path));
    return extensionOf(path) == ".json";
}

} // namespace

void addAnswer(Json& object, const Answer& answer, std::span<const std::string> labels) {
    Json list = Json::array();
    switch (answer.kind) {
    case Answer::Kind::Classes:
        for (const ClassScore& entry : answer.classes)
            list.push_back(classJson(entry.index, labels, "score", entry.score));
        object["classes"] = list;
        break;
    case Answer::Kind::Boxes:
        for (const Detection& found : answer.detections) {
            list.push_back(classJson(found.classIndex, labels, "score", found.score));
            list.back()["box"] = numbers(found.box);
            for (const auto& point : found.keypoints)
                list.back()["keypoints"].push_back(numbers(point));
        }
        object["detections"] = list;
        break;
    case Answer::Kind::Mask:
        for (const ClassScore& entry : maskShares(answer.mask))
            list.push_back(classJson(entry.index, labels, "share", entry.score));
        object["mask"] = list;
        break;
    case Answer::Kind::Text: object["text"] = spell(labels, answer.text); break;
    case Answer::Kind::Picture:
        object["picture"] = {{"width", answer.picture.shape()[1]}, {"height", answer.picture.shape()[0]}};
        break;
    case Answer::Kind::None: break;
    }
}

std::vector<std::string> answerColumns(Answer::Kind kind) {
    switch (kind) {
    case Answer::Kind::Classes: return {"score", "class", "label"};
    case Answer::Kind::Boxes: return {"score", "class", "label", "x1", "y1", "x2", "y2"};
    case Answer::Kind::Mask: return {"share", "class", "label"};
    case Answer::Kind::Text: return {"text"};
    case Answer::Kind::Picture: return {"width", "height"};
    default: return {};
    }
}

std::vector<std::vector<std::string>> answerRows(const Answer& answer, std::span<const std::string> labels) {
    std::vector<std::vector<std::string>> rows;
    const auto addRow = [&](float score, std::int64_t index) {
        rows.push_back({toFixedText(score, 4), std::to_string(index), labels.empty() ? "" : labelOf(labels, index)});
    };
    for (const ClassScore& entry : answer.kind == Answer::Kind::Mask ? maskShares(answer.mask) : answer.classes)
        addRow(entry.score, entry.index);
    for (const Detection& found : answer.detections) {
        addRow(found.score, found.classIndex);
        for (const float corner : found.box)
            rows.back().push_back(toFixedText(corner, 1));
    }
    if (answer.kind == Answer::Kind::Text) rows.push_back({spell(labels, answer.text)});
    if (answer.kind == Answer::Kind::Picture)
        rows.push_back({std::to_string(answer.picture.shape()[1]), std::to_string(answer.picture.shape()[0])});
    return rows;
}

AnswerFile::AnswerFile(const std::filesystem::path& path) : m_json(isJson(path)), m_file(path) {}

void AnswerFile::add(const std::string& name, const Answer& answer, std::span<const std::string> labels) {
    if (answer.kind == Answer::Kind::None)
        throw Error(
            msg("The model gives tensors, not an answer. Attach processing that decodes them, or save them as .npy."));
    if (m_json) {
        Json object{{"file", name}};
        addAnswer(object, answer, labels);
        m_file.write((m_file.size() == 0 ? "[\n" : ",\n") +
                     object.dump(-1, ' ', false, Json::error_handler_t::replace));
        return;
    }
    const auto addLine = [&](const std::string& first, std::vector<std::string> cells) {
        cells.insert(cells.begin(), first);
        m_file.write(toCsvLine(cells));
    };
    if (m_file.size() == 0) addLine("file", answerColumns(answer.kind));
    const std::vector<std::vector<std::string>> rows = answerRows(answer, labels);
    if (rows.empty()) addLine(name, std::vector<std::string>(answerColumns(answer.kind).size()));
    for (const std::vector<std::string>& row : rows)
        addLine(name, row);
}

void AnswerFile::commit() {
    if (m_json) m_file.write(m_file.size() == 0 ? "[]\n" : "\n]\n");
    m_file.commit();
}

} // namespace netsmith
