#pragma once

#include "core/io/Files.h"
#include "core/processing/Answer.h"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

// Answers as people and scripts read them.

namespace netsmith {

/// Adds `classes`, `detections`, `mask`, `text` or `picture` to an object.
void addAnswer(nlohmann::ordered_json& object, const Answer& answer, std::span<const std::string> labels);

/// The heads of `answerRows`.
std::vector<std::string> answerColumns(Answer::Kind kind);
/// A row for each class, box or class of a mask.
std::vector<std::vector<std::string>> answerRows(const Answer& answer, std::span<const std::string> labels);

/// Writes answers, without their pixels, to one JSON or CSV file. It appears whole on `commit`.
class AnswerFile {
public:
    /// Throws unless the extension is .json or .csv.
    explicit AnswerFile(const std::filesystem::path& path);

    /// `name` says what the answer is about, such as an image's path.
    void add(const std::string& name, const Answer& answer, std::span<const std::string> labels);
    void commit();

private:
    bool m_json;
    AtomicFile m_file;
};

} // namespace netsmith
