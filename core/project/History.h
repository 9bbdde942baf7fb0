#pragma once

#include "core/graph/Problems.h"
#include "core/project/Project.h"

namespace netsmith {

/// A model at one point of its history, with what follows from it. Immutable and cheap to copy: jobs work on these.
struct Snapshot {
    std::shared_ptr<const Model> model;
    std::shared_ptr<const Shapes> shapes;
    std::shared_ptr<const std::vector<Problem>> problems;

    static Snapshot of(Model model, Progress& progress = Progress::none());
    Snapshot patched(const Patch& patch) const;
};

/// A source model and the steps taken from it, with unlimited undo. The window, the command line and the API all
/// change models through this. It is a cheap value: a job takes a copy, works on it, and hands it back.
class History {
public:
    struct Entry {
        Step step;
        Patch patch;
        Report report;
    };

    /// Loads a model file.
    explicit History(const std::filesystem::path& model, Progress& progress = Progress::none());
    /// Loads the project's model, and takes none of its steps yet.
    explicit History(Project project, Progress& progress = Progress::none());
    /// For a model that has no file.
    explicit History(Model model);

    const Snapshot& current() const { return m_current; }
    const Model& model() const { return *m_current.model; }
    const Shapes& shapes() const { return *m_current.shapes; }
    /// The model after the first `position` steps. Ids mean the same at every position.
    Snapshot at(std::size_t position) const;

    /// Undone steps included.
    std::size_t size() const { return m_entries.size(); }
    const Entry& operator[](std::size_t index) const { return *m_entries[index]; }
    /// How many steps are applied.
    std::size_t position() const { return m_position; }

    /// Takes the step, and forgets any undone ones. If it throws, nothing has changed.
    const Report& apply(const Step& step, const Context& context, bool verify = true);
    /// Takes the steps in order. An error names the step that does not apply, and the ones before it stay applied.
    void replay(std::span<const Step> steps, const Context& context, bool verify = true);
    /// Undoes or redoes.
    void moveTo(std::size_t position);

    /// The project's paths and target. Its steps are left out.
    Project& settings() { return m_settings; }
    const Project& settings() const { return m_settings; }
    /// The settings with the applied steps: what to save.
    Project project() const;

private:
    Project m_settings;
    Snapshot m_current;
    std::vector<std::shared_ptr<const Entry>> m_entries;
    std::size_t m_position = 0;
};

} // namespace netsmith
