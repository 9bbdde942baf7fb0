#include "widgets/graph/GraphView.h"

#include "widgets/graph/Breadcrumbs.h"
#include "widgets/graph/GraphCanvas.h"
#include "widgets/graph/GraphExport.h"
#include "widgets/graph/SceneLoader.h"

#include <QAction>
#include <QEvent>
#include <QVBoxLayout>

#include <algorithm>
#include <utility>

namespace netsmith {
namespace {

constexpr double zoomStep = 1.1;

/// A function has no owner, so the way to it is kept from `current` if that passes through it.
std::vector<GraphId> pathTo(const Model& model, GraphId graph, std::vector<GraphId> current) {
    std::vector<GraphId> nested{graph};
    while (const NodeId owner = model.owner(nested.front()))
        nested.insert(nested.begin(), model[owner].graph);
    const auto shared = std::ranges::find(current, nested.front());
    current.erase(shared != current.end() ? shared : current.begin() + 1, current.end());
    current.append_range(nested);
    return current;
}

bool isInModel(const Model& model, const GraphTarget& target) {
    return model.contains(target.graph) && (!target.node || model.contains(target.node)) &&
           (!target.value || model.contains(target.value)) && (!target.use || model.contains(target.use->node));
}

} // namespace

GraphView::GraphView(QWidget* parent)
    : QWidget(parent), m_breadcrumbs(new Breadcrumbs(this)), m_canvas(new GraphCanvas(this)),
      m_loader(new SceneLoader(this)) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_breadcrumbs);
    column->addWidget(m_canvas, 1);
    column->addWidget(m_loader);
    setFocusProxy(m_canvas);
    createActions();
    connectCanvas();
    connect(m_loader, &SceneLoader::finished, this, &GraphView::present);
    connect(m_breadcrumbs, &Breadcrumbs::chosen, this, &GraphView::returnTo);
}

GraphView::~GraphView() = default;

void GraphView::connectCanvas() {
    connect(m_canvas, &GraphCanvas::painted, this, [this] {
        if (m_loader->running() || std::exchange(m_drawn, true)) return;
        // Listeners may grab or close the window, which a paint event does not allow.
        QMetaObject::invokeMethod(
            this,
            [this] {
                if (m_drawn) emit drawn();
            },
            Qt::QueuedConnection);
    });
    connect(m_canvas, &GraphCanvas::rimReached, this, [this] { showNeighbourhood(true); });
    connect(m_canvas, &GraphCanvas::unfoldRequested, this, [this] {
        GraphOptions unfolded = m_options;
        unfolded.foldStages = false;
        setOptions(unfolded);
    });

    // While a layout runs, the canvas shows an older model, whose parts may be gone.
    connect(m_canvas, &GraphCanvas::picked, this, [this] {
        setSelection(selection());
        emit selectionChanged(GraphSelection(selection()));
    });
    connect(m_canvas, &GraphCanvas::enterRequested, this, [this](GraphId graph, NodeId through) {
        if (!m_model->contains(graph) || std::ranges::contains(m_path, graph)) return;
        m_calls[graph] = through;
        std::vector<GraphId> path = m_path;
        path.push_back(graph);
        setPath(m_model->owner(graph) ? pathTo(*m_model, graph, m_path) : path);
    });
    connect(m_canvas, &GraphCanvas::activated, this, [this](const GraphTarget& target) {
        if (!isInModel(*m_model, target)) return;
        if (target.value && !target.use && (*m_model)[target.value].graph != currentGraph())
            return reveal(target.value);
        emit activated(target);
    });
    connect(m_canvas, &GraphCanvas::menuRequested, this, [this](const GraphTarget& target, const QPoint& position) {
        if (isInModel(*m_model, target)) emit contextMenuRequested(target, position);
    });
    connect(m_canvas, &GraphCanvas::connectRequested, this,
            [this](ValueId source, const GraphTarget& target, const QPoint& position) {
                if (m_model->contains(source) && isInModel(*m_model, target))
                    emit connectRequested(source, target, position);
            });
    connect(m_canvas, &GraphCanvas::deleteRequested, this,
            [this] { emit deleteRequested(GraphSelection(selection())); });
}

void GraphView::createActions() {
    const auto separate = [this] { m_actions.emplace_back(new QAction(this))->setSeparator(true); };
    const auto addCommand = [this](const char* name, const QString& text, const QList<QKeySequence>& keys, auto run) {
        QAction* action = addViewAction(name, text, keys);
        connect(action, &QAction::triggered, this, run);
        return action;
    };
    addOptionAction("showAttributes", tr("Show &Attributes"), Qt::CTRL | Qt::Key_D, &GraphOptions::attributes);
    addOptionAction("showWeights", tr("Show &Weights"), Qt::CTRL | Qt::Key_I, &GraphOptions::weights);
    addOptionAction("showNames", tr("Show &Names"), Qt::CTRL | Qt::Key_U, &GraphOptions::names);
    addOptionAction("foldQuantization", tr("Fold &Quantization Pairs"), {}, &GraphOptions::foldQuantization);
    addOptionAction("foldStages", tr("&Fold Processing Stages"), {}, &GraphOptions::foldStages);
    addOptionAction("horizontal", tr("&Left to Right"), Qt::CTRL | Qt::Key_K, &GraphOptions::horizontal);

    QAction* wheel = addViewAction("wheelZooms", tr("&Mouse Wheel Zooms"), {Qt::CTRL | Qt::Key_M});
    wheel->setCheckable(true);
    connect(wheel, &QAction::toggled, m_canvas, &GraphCanvas::setWheelZooms);
    QAction* minimap = addViewAction("showMinimap", tr("Show Minima&p"), {});
    minimap->setCheckable(true);
    minimap->setChecked(true);
    connect(minimap, &QAction::toggled, m_canvas, &GraphCanvas::setMinimapWanted);

    separate();
    addCommand("zoomIn", tr("Zoom &In"), {Qt::SHIFT | Qt::Key_Up, Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal},
               [this] { m_canvas->zoomBy(zoomStep); });
    addCommand("zoomOut", tr("Zoom &Out"), {Qt::SHIFT | Qt::Key_Down, Qt::CTRL | Qt::Key_Minus},
               [this] { m_canvas->zoomBy(1 / zoomStep); });
    addCommand("actualSize", tr("Actual &Size"), {Qt::SHIFT | Qt::Key_Backspace},
               [this] { m_canvas->zoomToActualSize(); });
    addCommand("zoomToFit", tr("Whole &Graph"), {Qt::CTRL | Qt::Key_0}, [this] { m_canvas->zoomToFit(); });

    separate();
    m_neighbourhoodAction =
        addCommand("neighbourhood", tr("Only the Neigh&bourhood"), {Qt::CTRL | Qt::SHIFT | Qt::Key_N},
                   [this] { showNeighbourhood(m_focus.empty()); });
    m_leaveAction = addCommand("leaveGraph", tr("Bac&k"), {Qt::Key_Backspace},
                               [this] { returnTo(m_path.size() - (m_focus.empty() ? 2 : 1)); });
    updateActions();
}

QAction* GraphView::addViewAction(const char* name, const QString& text, const QList<QKeySequence>& keys) {
    QAction* action = addAction(text);
    action->setObjectName(name);
    action->setShortcuts(keys);
    // Keys without Ctrl mean something else in lists and text fields.
    if (!keys.isEmpty() && !keys.front().isEmpty() &&
        !keys.front()[0].keyboardModifiers().testFlag(Qt::ControlModifier))
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    return m_actions.emplace_back(action);
}

void GraphView::addOptionAction(const char* name, const QString& text, const QKeySequence& key,
                                bool GraphOptions::* option) {
    QAction* action = addViewAction(name, text, {key});
    action->setCheckable(true);
    m_optionActions.emplace_back(action, option);
    connect(action, &QAction::toggled, this, [this, option](bool on) {
        GraphOptions changed = m_options;
        changed.*option = on;
        setOptions(changed);
    });
}

void GraphView::updateActions() {
    for (const auto& [action, option] : m_optionActions)
        action->setChecked(m_options.*option);
    m_leaveAction->setEnabled(m_path.size() > 1 || !m_focus.empty());
    m_neighbourhoodAction->setEnabled(!m_focus.empty() || !selection().empty());
    m_neighbourhoodAction->setText(m_focus.empty() ? tr("Show Only the Neigh&bourhood")
                                                   : tr("Leave the Neigh&bourhood"));
}

void GraphView::setModel(std::shared_ptr<const Model> model, std::shared_ptr<const Shapes> shapes) {
    m_model = std::move(model);
    m_shapes = std::move(shapes);
    setSelection(selection());
    m_focus = existing(m_focus);
    const auto gone = std::ranges::find_if(m_path, [&](GraphId graph) { return !m_model->contains(graph); });
    if (gone != m_path.end())
        setPath({m_path.begin(), gone});
    else
        requestScene();
}

void GraphView::clear() {
    m_loader->stop();
    m_model.reset();
    m_shapes.reset();
    m_calls.clear();
    m_canvas->setScene(nullptr);
    m_canvas->setProblems({});
    clearColouring();
    setSelection({});
    setPath({mainGraph});
}

void GraphView::showGraph(GraphId graph) {
    if (m_model && m_model->contains(graph) && graph != currentGraph()) setPath(pathTo(*m_model, graph, m_path));
}

void GraphView::setPath(std::vector<GraphId> path) {
    const GraphId before = currentGraph();
    m_path = std::move(path);
    m_focus = {};
    m_pendingReveal.reset();
    requestScene();
    if (currentGraph() != before) emit currentGraphChanged(currentGraph());
}

void GraphView::returnTo(std::size_t place) {
    if (place + 1 >= m_path.size()) return showNeighbourhood(false);
    const NodeId entrance = entrances()[place + 1];
    setPath({m_path.begin(), m_path.begin() + static_cast<std::ptrdiff_t>(place) + 1});
    reveal(entrance);
}

std::vector<NodeId> GraphView::entrances() const {
    std::vector<NodeId> entrances(m_path.size());
    for (std::size_t place = 1; place < m_path.size(); ++place) {
        const GraphId graph = m_path[place];
        entrances[place] = m_model->owner(graph);
        if (entrances[place]) continue;
        std::vector<NodeId> nodes = m_model->nodes(m_path[place - 1]);
        std::erase_if(nodes, [&](NodeId node) { return m_model->function((*m_model)[node]) != graph; });
        const auto entered = m_calls.find(graph);
        if (entered != m_calls.end() && std::ranges::contains(nodes, entered->second))
            entrances[place] = entered->second;
        else if (!nodes.empty())
            entrances[place] = nodes.front();
    }
    return entrances;
}

void GraphView::showNeighbourhood(bool only) {
    m_focus = only ? selection() : GraphSelection();
    requestScene();
    if (!m_focus.nodes.empty()) m_pendingReveal = GraphTarget{.node = m_focus.nodes.back()};
}

GraphSelection GraphView::existing(GraphSelection selection) const {
    std::erase_if(selection.nodes, [&](NodeId node) { return !m_model || !m_model->contains(node); });
    std::erase_if(selection.values, [&](ValueId value) { return !m_model || !m_model->contains(value); });
    return selection;
}

const GraphSelection& GraphView::selection() const {
    return m_canvas->selection();
}

void GraphView::setSelection(GraphSelection selection) {
    m_canvas->setSelection(existing(std::move(selection)));
    updateActions();
}

void GraphView::reveal(NodeId node) {
    if (m_model && m_model->contains(node)) reveal({.graph = (*m_model)[node].graph, .node = node});
}

void GraphView::reveal(ValueId value) {
    if (m_model && m_model->contains(value)) reveal({.graph = (*m_model)[value].graph, .value = value});
}

void GraphView::reveal(const GraphTarget& target) {
    showGraph(target.graph);
    m_pendingReveal = target;
    if (!m_loader->running()) revealPending();
}

void GraphView::revealPending() {
    const std::shared_ptr<const Scene> scene = m_canvas->scene();
    if (!m_pendingReveal || !scene) return;
    const GraphTarget target = *m_pendingReveal;
    const int box = target.node ? scene->boxFor(target.node) : scene->boxFor(target.value);
    if (box < 0 && !m_focus.empty()) {
        m_focus = {};
        return requestScene();
    }
    m_pendingReveal.reset();
    if (box >= 0) m_canvas->showBox(box);
}

void GraphView::setProblems(const std::vector<Problem>& problems) {
    m_canvas->setProblems(problems);
}

void GraphView::setFigures(const NodeFigures& figures) {
    m_canvas->setColouring(Colouring(figures));
}

void GraphView::setTints(const QString& title, const std::vector<NodeTint>& tints) {
    m_canvas->setColouring(Colouring(title, tints));
}

void GraphView::clearColouring() {
    m_canvas->setColouring({});
}

void GraphView::setOptions(const GraphOptions& options) {
    if (std::exchange(m_options, options) != options) requestScene();
}

void GraphView::setEditable(bool editable) {
    m_canvas->setEditable(editable);
}

void GraphView::requestScene() {
    m_drawn = false;
    updateActions();
    std::vector<NodeId> nodes = entrances();
    m_breadcrumbs->setPath(m_model.get(), m_path, nodes, !m_focus.empty());
    if (!m_model) return;
    std::erase_if(nodes, [&](NodeId node) { return !node || !m_model->function((*m_model)[node]); });
    m_loader->start({m_model, m_shapes, currentGraph(), m_options, m_focus, font(), std::move(nodes)});
}

void GraphView::present(std::shared_ptr<const Scene> scene) {
    layout()->activate();
    m_canvas->setScene(std::move(scene));
    revealPending();
}

void GraphView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange && m_model) requestScene();
    QWidget::changeEvent(event);
}

std::function<void(Progress&)> GraphView::exportJob(const std::filesystem::path& path) const {
    return [scene = m_canvas->scene(), look = m_canvas->look(), colouring = m_canvas->colouring(), colours = palette(),
            path](Progress& progress) {
        if (!scene) throw Error(msg("There is no graph to export. Open a model, and let its layout finish."));
        exportScene(*scene, look, colouring, colours, path, progress);
    };
}

QWidget* GraphView::viewport() const {
    return m_canvas->viewport();
}

std::optional<QPoint> GraphView::toViewport(std::optional<QPointF> inScene) const {
    return inScene.transform([this](QPointF point) { return m_canvas->viewpoint().toSurface(point).toPoint(); });
}

std::optional<QPoint> GraphView::pointOf(NodeId node) const {
    return m_canvas->scene() ? toViewport(m_canvas->scene()->pointOf(node)) : std::nullopt;
}

std::optional<QPoint> GraphView::pointOf(ValueId value) const {
    return m_canvas->scene() ? toViewport(m_canvas->scene()->pointOf(value)) : std::nullopt;
}

std::optional<QPoint> GraphView::handleOf(ValueId value) const {
    const int box = m_canvas->scene() ? m_canvas->scene()->boxFor(value) : -1;
    if (box < 0) return std::nullopt;
    for (const auto& [made, point] : m_canvas->scene()->handles(box))
        if (made == value) return toViewport(point);
    return std::nullopt;
}

} // namespace netsmith
