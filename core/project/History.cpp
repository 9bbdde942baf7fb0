#include "core/project/History.h"

#include "core/graph/Surgery.h"
#include "core/io/ModelFile.h"

namespace netsmith {
namespace {

Snapshot snapshotOf(Model model, Shapes shapes) {
    auto problems = std::make_shared<const std::vector<Problem>>(findProblems(model, shapes));
    return {.model = std::make_shared<const Model>(std::move(model)),
            .shapes = std::make_shared<const Shapes>(std::move(shapes)),
            .problems = std::move(problems)};
}

} // namespace

Snapshot Snapshot::of(Model model, Progress& progress) {
    progress.report(msg("Inferring shapes"));
    Shapes shapes(model, {}, progress);
    return snapshotOf(std::move(model), std::move(shapes));
}

Snapshot Snapshot::patched(const Patch& patch) const {
    if (patch.empty()) return *this;
    Model newModel = *model;
    newModel.apply(patch);
    Shapes newShapes = *shapes;
    newShapes.update(newModel, patch);
    return snapshotOf(std::move(newModel), std::move(newShapes));
}

History::History(const std::filesystem::path& model, Progress& progress) : History(Project{.model = model}, progress) {}

History::History(Project project, Progress& progress)
    : m_settings(std::move(project)), m_current(Snapshot::of(loadModel(m_settings.model, progress), progress)) {
    m_settings.model = std::filesystem::absolute(m_settings.model);
    m_settings.steps.clear();
}

History::History(Model model) : m_current(Snapshot::of(std::move(model))) {}

Snapshot History::at(std::size_t position) const {
    Patch patch;
    for (std::size_t i = m_position; i > position; --i)
        patch.append(m_entries[i - 1]->patch.inverted());
    for (std::size_t i = m_position; i < position; ++i)
        patch.append(m_entries.at(i)->patch);
    return m_current.patched(patch);
}

const Report& History::apply(const Step& step, const Context& context, bool verify) {
    context.progress.report(step.title());
    Model edited = model();
    Editor editor(edited);
    Report report = step.apply({context, editor, shapes(), m_settings.samples, verify});
    Shapes newShapes = restateTypes(editor, shapes());
    context.progress.check();
    auto entry = std::make_shared<const Entry>(step, editor.commit(), std::move(report));

    m_current = snapshotOf(edited, std::move(newShapes));
    m_entries.resize(m_position++);
    return m_entries.emplace_back(std::move(entry))->report;
}

void History::replay(std::span<const Step> steps, const Context& context, bool verify) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
        try {
            apply(steps[i], context, verify);
        } catch (const Error& error) {
            throw Error(
                msg("Step %1 (%2: %3) does not apply. %4", i + 1, steps[i].kind(), steps[i].title(), error.message()),
                error.node());
        }
    }
}

void History::moveTo(std::size_t position) {
    m_current = at(position);
    m_position = position;
}

Project History::project() const {
    Project project = m_settings;
    for (std::size_t i = 0; i < m_position; ++i)
        project.steps.push_back(m_entries[i]->step);
    return project;
}

} // namespace netsmith
