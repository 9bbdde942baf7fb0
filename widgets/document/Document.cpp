#include "widgets/document/Document.h"

#include "widgets/common/Text.h"

#include <unordered_set>
#include <utility>

namespace netsmith {
namespace {

struct Replayed {
    History history;
    std::optional<Error> failure;
};

Replayed replayProject(const Project& project, const Context& context) {
    Replayed result{History(project, context.progress)};
    try {
        result.history.replay(project.steps, context);
    } catch (const Error& error) {
        result.failure = error;
    }
    return result;
}

/// Entries are shared by the copies of a history, so the last applied one identifies all that came before it.
const History::Entry* lastApplied(const History& history) {
    return history.position() > 0 ? &history[history.position() - 1] : nullptr;
}

} // namespace

std::vector<NodeId> followNodes(const Model& from, std::span<const NodeId> nodes, const Model& to) {
    std::vector<NodeId> found;
    std::unordered_set<NodeId> sources;
    for (const NodeId id : nodes) {
        if (to.contains(id)) {
            found.push_back(id);
            continue;
        }
        sources.insert(id);
        if (from.contains(id))
            for (const Origin& origin : from[id].origins)
                sources.insert(origin.node);
    }
    if (sources.empty()) return found;
    const std::unordered_set<NodeId> kept(found.begin(), found.end());
    const auto isSource = [&](const Origin& origin) { return sources.contains(origin.node); };
    for (const NodeId id : to.allNodes())
        if (!kept.contains(id) && (sources.contains(id) || std::ranges::any_of(to[id].origins, isSource)))
            found.push_back(id);
    return found;
}

Document::Document(const Backends& backends) : m_backends(backends) {
    connect(&m_opener, &JobRunner::failed, this, &Document::openFailed);
    // Later steps may build on the one that did not happen.
    connect(&m_stepper, &JobRunner::failed, this, [this] { m_waitingSteps.clear(); });
    connect(&m_stepper, &JobRunner::cancelled, this, [this] { m_waitingSteps.clear(); });
}

void Document::open(const std::filesystem::path& path) {
    const std::filesystem::path file = std::filesystem::absolute(path);
    const QString name = toQString(file.filename());
    if (isProjectFile(file))
        replay(name, [file] { return loadProject(file); }, file, false);
    else
        replay(name, [file, target = m_target] { return Project{.model = file, .target = target}; }, {}, false);
}

void Document::open(const Project& project, const std::filesystem::path& file, bool modified) {
    replay(toQString(project.model.filename()), [project] { return project; }, file, modified);
}

void Document::replay(const QString& name, std::function<Project()> read, const std::filesystem::path& file,
                      bool modified) {
    const QString title = tr("Open %1").arg(name);
    m_opener.start(
        title,
        [read = std::move(read), &backends = m_backends](Progress& progress) {
            return replayProject(read(), {backends, progress});
        },
        [this, title, file, modified, revision = m_revision](Replayed replayed) {
            if (revision != m_revision && this->modified()) {
                emit m_jobs.failed(title, tr("The open model was edited meanwhile, and has been kept."), {});
                return;
            }
            const bool wouldLoseSteps = replayed.failure && modified && this->modified();
            if (!wouldLoseSteps) reset(std::move(replayed.history), replayed.failure ? std::filesystem::path() : file);
            if (modified && !wouldLoseSteps) {
                m_saved.reset();
                emit projectChanged();
            }
            if (replayed.failure) {
                const QString message = toQString(replayed.failure->message());
                emit m_jobs.failed(title, message, replayed.failure->node());
                emit openFailed(message);
            }
        });
}

void Document::reset(History history, std::filesystem::path projectFile) {
    m_opener.cancel();
    cancelSteps();
    m_history = std::move(history);
    m_saved = m_history;
    m_projectFile = std::move(projectFile);
    m_target = m_history->settings().target;
    m_samples = m_history->settings().samples;
    m_input.clear();
    m_selection = {};
    m_figures.clear();
    ++m_revision;
    emit opened();
    emit changed();
    emit selectionChanged();
    emit figuresChanged();
    emit targetChanged();
    emit samplesChanged();
    emit projectChanged();
}

void Document::apply(Step step) {
    applyInTurn([step = std::move(step)](const Model& /*model*/) { return step; });
}

void Document::applyInTurn(std::function<Step(const Model&)> make) {
    m_waitingSteps.push_back(std::move(make));
    takeNextStep();
}

void Document::takeNextStep() {
    if (m_waitingSteps.empty() || m_stepper.running()) return;
    const auto make = std::move(m_waitingSteps.front());
    m_waitingSteps.pop_front();
    try {
        attempt(make(model()), m_stepper, [this] { takeNextStep(); });
    } catch (const Error& error) {
        m_waitingSteps.clear();
        emit m_jobs.failed(tr("Edit"), toQString(error.message()), {});
    }
}

void Document::attempt(const Step& step, JobRunner& runner, const std::function<void()>& then) {
    runner.start(
        toQString(step.title()),
        [step, history = history(), &backends = m_backends](Progress& progress) mutable {
            history.apply(step, {backends, progress});
            return std::move(history);
        },
        [this, then, revision = m_revision](History history) {
            if (adopt(std::move(history), revision))
                then();
            else
                m_waitingSteps.clear();
        });
}

void Document::cancelSteps() {
    m_waitingSteps.clear();
    m_stepper.cancel();
}

bool Document::adopt(History history, std::uint64_t revision) {
    const History::Entry* entry = lastApplied(history);
    const QString title = entry != nullptr ? toQString(entry->step.title()) : QString();
    if (revision != m_revision) {
        emit m_jobs.failed(title, tr("The model changed meanwhile, so the result was dropped. Take the step again."),
                           {});
        return false;
    }
    const Report report = entry != nullptr ? entry->report : Report();
    show(std::move(history));
    emit reported(title, report);
    return true;
}

void Document::moveTo(std::size_t position) {
    if (position > history().size() || position == history().position()) return;
    cancelSteps();
    History moved = history();
    moved.moveTo(position);
    show(std::move(moved));
}

void Document::show(History history) {
    const Selection before = m_selection;
    m_selection.nodes = followNodes(model(), before.nodes, history.model());
    if (!history.model().contains(before.value)) m_selection.value = {};
    history.settings() = this->history().settings();
    m_history = std::move(history);
    const bool hadFigures = !std::exchange(m_figures, {}).empty();
    ++m_revision;
    emit changed();
    if (m_selection != before) emit selectionChanged();
    if (hadFigures) emit figuresChanged();
    emit projectChanged();
}

void Document::select(Selection selection) {
    if (!isOpen()) return;
    selection.nodes = followNodes(model(), selection.nodes, model());
    if (!model().contains(selection.value)) selection.value = {};
    if (selection == m_selection) return;
    m_selection = std::move(selection);
    emit selectionChanged();
}

void Document::setTarget(const std::string& target) {
    if (target == m_target) return;
    m_target = target;
    if (m_history) m_history->settings().target = target;
    emit targetChanged();
    emit projectChanged();
}

void Document::setSamples(const std::filesystem::path& samples) {
    if (samples == m_samples) return;
    m_samples = samples.empty() ? samples : std::filesystem::absolute(samples);
    if (m_history) m_history->settings().samples = m_samples;
    emit samplesChanged();
    emit projectChanged();
}

void Document::setInput(const std::filesystem::path& input) {
    m_input = input;
    emit inputChanged();
}

void Document::setFigure(NodeFigure figure) {
    const auto same = std::ranges::find(m_figures, figure.title, &NodeFigure::title);
    if (same != m_figures.end())
        *same = std::move(figure);
    else
        m_figures.push_back(std::move(figure));
    emit figuresChanged();
}

void Document::write(const std::filesystem::path& file, std::function<Report(Progress&)> work,
                     const std::function<void()>& then) {
    auto* runner = new JobRunner(m_jobs);
    runner->setParent(this);
    const QString name = toQString(file.filename());
    runner->start(tr("Export %1").arg(name), std::move(work), [this, name, then](const Report& report) {
        if (then) then();
        emit reported(tr("Exported %1").arg(name), report);
    });
    connect(runner, &JobRunner::runningChanged, runner, &QObject::deleteLater);
}

bool Document::writing() const {
    return std::ranges::any_of(findChildren<JobRunner*>(), &JobRunner::running);
}

Project Document::project() const {
    return history().project();
}

void Document::saveProject(const std::filesystem::path& file) {
    netsmith::saveProject(project(), file);
    m_projectFile = std::filesystem::absolute(file);
    m_saved = m_history;
    emit projectChanged();
}

bool Document::modified() const {
    if (!m_history) return false;
    if (!m_saved || lastApplied(*m_saved) != lastApplied(*m_history)) return true;
    const Project& saved = m_saved->settings();
    return !m_projectFile.empty() && (saved.target != m_target || saved.samples != m_samples);
}

} // namespace netsmith
