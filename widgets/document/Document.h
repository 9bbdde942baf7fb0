#pragma once

#include "core/project/History.h"
#include "widgets/document/Jobs.h"

#include <deque>
#include <unordered_map>

namespace netsmith {

/// Nodes or one value of the current model. Empty stands for the model itself.
struct Selection {
    std::vector<NodeId> nodes;
    ValueId value;

    bool empty() const { return nodes.empty() && !value; }
    bool operator==(const Selection&) const = default;
};

/// A number for each node of the current model, such as its time, by which the graph can be coloured.
struct NodeFigure {
    QString title;
    std::unordered_map<NodeId, double> values;
    /// Writes a value with its unit.
    std::function<QString(double)> format;
};

/// The nodes of `to` that stand for these nodes of `from`: themselves, what they became, or what they came from.
std::vector<NodeId> followNodes(const Model& from, std::span<const NodeId> nodes, const Model& to);

/// The open model with its history, and all that the window's parts share. Lives on the GUI thread.
class Document : public QObject {
    Q_OBJECT

public:
    /// `backends` must outlive the document; jobs may keep a reference to it.
    explicit Document(const Backends& backends);

    const Backends& backends() const { return m_backends; }
    Jobs& jobs() { return m_jobs; }

    /// Opens a model or a project as a job. If that fails, what was open stays.
    void open(const std::filesystem::path& path);
    /// Replays a project as a job. `file` is where it will be saved, if that is known. If a step does not apply, the
    /// ones before it stay and the file is forgotten, so that saving cannot drop the rest from it. But unsaved
    /// work is never replaced by a part of itself.
    void open(const Project& project, const std::filesystem::path& file, bool modified);
    /// Opens at once.
    void reset(History history, std::filesystem::path projectFile = {});
    bool isOpen() const { return m_history.has_value(); }

    /// These need an open document.
    const History& history() const { return m_history.value(); }
    const Snapshot& snapshot() const { return history().current(); }
    const Model& model() const { return history().model(); }
    const Shapes& shapes() const { return history().shapes(); }
    /// Grows with each `changed`.
    std::uint64_t revision() const { return m_revision; }

    /// Takes the step as a job, after those that are waiting. The window shows its report or its error.
    void apply(Step step);
    /// As `apply`, but makes the step when its turn comes, so that it can name parts that the waiting steps change.
    void applyInTurn(std::function<Step(const Model&)> make);
    /// Takes the step at once, on the caller's runner, and calls `then` if the document took the result.
    void attempt(const Step& step, JobRunner& runner, const std::function<void()>& then);
    /// Takes over a copy of `history()` on which a job took steps. Refuses, and tells the user, if the document has
    /// changed since `revision`.
    bool adopt(History history, std::uint64_t revision);
    /// Undoes or redoes. Steps under way are cancelled.
    void moveTo(std::size_t position);
    /// Whether a file is being opened or a step taken.
    bool busy() const { return m_opener.running() || m_stepper.running(); }
    /// The runner of `apply`, for showing its progress.
    JobRunner& stepRunner() { return m_stepper; }

    const Selection& selection() const { return m_selection; }
    /// Nodes that have left the model are followed to what they became.
    void select(Selection selection);
    void selectNodes(std::vector<NodeId> nodes) { select({.nodes = std::move(nodes)}); }
    void selectValue(ValueId value) { select({.value = value}); }

    const std::string& target() const { return m_target; }
    void setTarget(const std::string& target);
    /// The project's folder of images or tensors. May be empty.
    const std::filesystem::path& samples() const { return m_samples; }
    void setSamples(const std::filesystem::path& samples);
    /// The image or tensor file that the user is trying the model on. May be empty.
    const std::filesystem::path& input() const { return m_input; }
    void setInput(const std::filesystem::path& input);

    /// What has been measured on the current model. A change of the model clears it.
    const std::vector<NodeFigure>& figures() const { return m_figures; }
    /// Replaces the figure of the same title.
    void setFigure(NodeFigure figure);

    /// Runs `work`, which writes `file`, as a job that no later one cancels. Then calls `then`, and shows the report.
    void write(const std::filesystem::path& file, std::function<Report(Progress&)> work,
               const std::function<void()>& then = {});
    /// Whether such a job is running.
    bool writing() const;

    /// The applied steps, with the target and the samples.
    Project project() const;
    /// Empty until a project has been opened or saved.
    const std::filesystem::path& projectFile() const { return m_projectFile; }
    /// Throws if the file cannot be written.
    void saveProject(const std::filesystem::path& file);
    /// Whether closing would lose work.
    bool modified() const;

signals:
    /// Another model has been opened, so no earlier id means anything. `changed` follows.
    void opened();
    void openFailed(const QString& message);
    /// The current model is another: after opening, a step, undo or redo.
    void changed();
    /// Something to tell the user, such as a step's report. Anyone may emit it.
    void reported(const QString& title, const netsmith::Report& report);
    void selectionChanged();
    /// Anyone may emit it to bring up the graph with the selection in view.
    void revealRequested();
    void targetChanged();
    void samplesChanged();
    /// Also when the same file is set again.
    void inputChanged();
    void figuresChanged();
    /// What `project`, `projectFile` or `modified` return may have changed.
    void projectChanged();

private:
    void replay(const QString& name, std::function<Project()> read, const std::filesystem::path& file, bool modified);
    void takeNextStep();
    void cancelSteps();
    void show(History history);

    const Backends& m_backends;
    Jobs m_jobs;
    JobRunner m_opener{m_jobs};
    JobRunner m_stepper{m_jobs};
    std::deque<std::function<Step(const Model&)>> m_waitingSteps;
    std::optional<History> m_history;
    /// As last opened or saved. Nothing for work that was never saved.
    std::optional<History> m_saved;
    std::uint64_t m_revision = 0;
    Selection m_selection;
    std::string m_target{Backends::defaultTarget};
    std::filesystem::path m_samples;
    std::filesystem::path m_input;
    std::filesystem::path m_projectFile;
    std::vector<NodeFigure> m_figures;
};

} // namespace netsmith
