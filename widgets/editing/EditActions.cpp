#include "widgets/editing/EditActions.h"

#include "core/io/ModelFile.h"
#include "core/io/TensorFile.h"
#include "core/project/edits/TensorEdits.h"
#include "widgets/common/Dialogs.h"
#include "widgets/common/Text.h"
#include "widgets/editing/EditDialogs.h"
#include "widgets/editing/InputEditor.h"
#include "widgets/editing/NodeDialog.h"
#include "widgets/graph/GraphView.h"

#include <QMenu>

#include <set>

namespace netsmith {
namespace {

template <class Ids>
std::vector<ValueRef> refsTo(const Model& model, const Ids& values) {
    std::vector<ValueRef> refs;
    refs.reserve(values.size());
    for (const ValueId value : values)
        refs.push_back(ValueRef::to(model, value));
    return refs;
}

/// The tensors that flow into a group of nodes, and out of it.
struct CutBoundary {
    std::set<ValueId> inputs;
    std::set<ValueId> outputs;
};

CutBoundary boundaryOf(const Model& model, const std::vector<NodeId>& nodes) {
    const std::set<NodeId> inside(nodes.begin(), nodes.end());
    const auto isOutside = [&](const Use& use) { return !inside.contains(model.ancestorIn(mainGraph, use.node)); };
    CutBoundary boundary;
    for (const NodeId node : nodes) {
        for (const ValueId input : model.dependencies(node))
            if (!inside.contains(model.producer(input)) && !model.constant(input)) boundary.inputs.insert(input);
        for (const ValueId output : model[node].outputs) {
            const bool endsHere = output && output == model[node].output() && !model.isUsed(output);
            if (endsHere || (output && (model.isOutput(output) || std::ranges::any_of(model.uses(output), isOutside))))
                boundary.outputs.insert(output);
        }
    }
    return boundary;
}

std::string fileNameFor(std::string name) {
    std::ranges::replace_if(name, [](char letter) { return std::string_view("/\\:*?\"<>|").contains(letter); }, '_');
    return name + ".npy";
}

} // namespace

EditActions::EditActions(Document& document, GraphView& view)
    : QObject(&view), m_document(document), m_view(view), m_loader(document.jobs()) {
    createNodeActions();
    addSeparator();
    createTensorActions();
    addSeparator();
    createModelActions();
    updateActions();
    connect(&document, &Document::changed, this, &EditActions::updateActions);
    connect(&document, &Document::selectionChanged, this, &EditActions::updateActions);
    connect(&view, &GraphView::deleteRequested, this, &EditActions::deleteSelection);
    connect(&view, &GraphView::connectRequested, this, &EditActions::connectDragged);
    connect(&view, &GraphView::contextMenuRequested, this,
            [this](const GraphTarget& target, const QPoint& position) { showMenu(position, target.use); });
}

void EditActions::createNodeActions() {
    add(
        "addNode", tr("&Add Node…"), tr("Ctrl+N"), [] { return true; },
        [this] { (new NodeDialog(m_document, {m_view.currentGraph(), tensor()}, &m_view))->open(); });
    add(
        "insertNode", tr("&Insert Node After…"), Qt::Key_Insert, [this] { return bool(tensor()); },
        [this] { (new NodeDialog(m_document, {model()[tensor()].graph, tensor(), true}, &m_view))->open(); });
    add(
        "rename", tr("Re&name…"), Qt::Key_F2, [this] { return nodes().size() == 1 || (nodes().empty() && tensor()); },
        [this] { askToRename(m_document, &m_view); });
    add(
        "bypass", tr("&Bypass"), tr("Ctrl+B"), [this] { return !nodes().empty(); },
        [this] {
            for (const NodeId node : nodes())
                m_document.applyInTurn([node](const Model& now) { return BypassNode{NodeRef::to(now, node)}; });
        });
    // The graph takes the Delete key itself, so that it deletes nothing from elsewhere.
    add("delete", tr("&Delete") + "\tDel", {}, [this] { return !nodes().empty(); }, [this] { deleteSelection(); });
}

void EditActions::createTensorActions() {
    const auto inMainGraph = [this] { return selectionIsInMainGraph(); };
    add(
        "addOutput", tr("Make an &Output"), {},
        [this] { return selectionIsInMainGraph() && tensor() && !model().isOutput(tensor()); },
        [this] { m_document.apply(ChangeOutputs{.add = {ValueRef::to(model(), tensor())}}); });
    add(
        "removeOutput", tr("Re&move the Output"), {},
        [this] { return selectionIsInMainGraph() && tensor() && model().isOutput(tensor()); },
        [this] { m_document.apply(ChangeOutputs{.remove = {ValueRef::to(model(), tensor())}}); });
    add("cutBefore", tr("Cut: &Start the Model Here"), {}, inMainGraph, [this] { cut(CutSide::Before); });
    add("cutAfter", tr("Cut: &End the Model Here"), {}, inMainGraph, [this] { cut(CutSide::After); });
    add(
        "extract", tr("Cut: &Keep Only These Nodes"), {},
        [this] { return selectionIsInMainGraph() && !nodes().empty(); }, [this] { cut(CutSide::Both); });
    add(
        "replaceWeight", tr("Replace with a &Weight from a File…"), {},
        [this] { return selectedWeight() || (nodes().empty() && tensor() && model().isInput(tensor())); },
        [this] { replaceWeight(); });
    add(
        "exportWeight", tr("E&xport the Weight…"), {}, [this] { return selectedWeight().has_value(); },
        [this] { exportWeight(); });
}

void EditActions::createModelActions() {
    const auto always = [] { return true; };
    add("batchSize", tr("Change the Batch Si&ze…"), {}, always, [this] { askBatchSize(m_document, &m_view); });
    add("chain", tr("&Chain Another Model…"), {}, always, [this] { chain(); });
    add("sweep", tr("Remove Unused Node&s"), {}, always,
        [this] { m_document.apply(Cut{.outputs = refsTo(model(), model().outputs())}); });
}

void EditActions::add(const char* name, const QString& text, const QKeySequence& key, std::function<bool()> applies,
                      const std::function<void()>& run) {
    auto* action = new QAction(text, this);
    action->setObjectName(name);
    action->setShortcut(key);
    connect(action, &QAction::triggered, this, run);
    m_actions << action;
    m_conditions.push_back({action, std::move(applies)});
}

void EditActions::addSeparator() {
    m_actions << new QAction(this);
    m_actions.back()->setSeparator(true);
}

QAction* EditActions::action(const char* name) const {
    return findChild<QAction*>(name);
}

void EditActions::updateActions() {
    for (const auto& [action, holds] : m_conditions)
        action->setEnabled(m_document.isOpen() && holds());
}

ValueId EditActions::tensor() const {
    if (nodes().empty()) return m_document.selection().value;
    return nodes().size() == 1 ? model()[nodes().front()].output() : ValueId();
}

std::vector<ValueId> EditActions::selectedValues() const {
    std::vector<ValueId> values = m_view.selection().values;
    std::erase_if(values, [this](ValueId value) { return !model().contains(value); });
    return values;
}

std::optional<Weight> EditActions::selectedWeight() const {
    return model().constant(tensor());
}

bool EditActions::selectionIsInMainGraph() const {
    if (!nodes().empty()) return model()[nodes().front()].graph == mainGraph;
    return tensor() && model()[tensor()].graph == mainGraph;
}

QMenu* EditActions::createMenu() const {
    auto* menu = new QMenu(&m_view);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    // Its items name parts of the model as it is now.
    connect(&m_document, &Document::changed, menu, &QMenu::close);
    return menu;
}

void EditActions::showMenu(const QPoint& globalPosition, const std::optional<Use>& use) {
    QMenu* menu = createMenu();
    if (use && model().contains(use->node)) {
        const Node& reader = model()[use->node];
        const NodeDialog::Place place{reader.graph, reader.input(use->slot), true, use->node};
        menu->addAction(tr("Insert Node on This Edge…"), this,
                        [this, place] { (new NodeDialog(m_document, place, &m_view))->open(); });
        menu->addAction(tr("Connect to Something Else…"), this,
                        [this, use] { askToRewire(m_document, *use, &m_view); });
        menu->addAction(tr("Disconnect"), this, [this, use] { rewire(*use, {}); });
        menu->addSeparator();
    }
    const qsizetype modelActions = m_actions.indexOf(action("batchSize"));
    for (QAction* item : m_document.selection().empty() ? m_actions : m_actions.first(modelActions))
        if (item->isSeparator() || item->isEnabled()) menu->addAction(item);
    menu->popup(globalPosition);
}

void EditActions::deleteSelection() {
    if (nodes().empty()) return action("removeOutput")->trigger();
    m_document.applyInTurn([doomed = nodes()](const Model& now) {
        DeleteNodes step;
        for (const NodeId node : doomed)
            step.nodes.push_back(NodeRef::to(now, node));
        return step;
    });
}

void EditActions::rewire(const Use& use, ValueId source) {
    m_document.apply(Rewire{NodeRef::to(model(), use.node), use.slot, {ValueRef::to(model(), source)}});
}

void EditActions::connectDragged(ValueId source, const GraphTarget& target, const QPoint& globalPosition) {
    // The drawing may be a step behind the model.
    const NodeId reader = target.use ? target.use->node : target.node;
    if (!model().contains(source) || (reader && !model().contains(reader))) return;
    if (target.use)
        rewire(*target.use, source);
    else if (reader)
        offerInputs(source, reader, globalPosition);
    else if (model().contains(target.value) && model().isOutput(target.value) && target.value != source)
        m_document.apply(ChangeOutputs{{ValueRef::to(model(), source)}, {ValueRef::to(model(), target.value)}});
}

void EditActions::offerInputs(ValueId source, NodeId reader, const QPoint& globalPosition) {
    const Node& node = model()[reader];
    const OperatorInfo* info = findOperator(model(), node);
    std::size_t count = std::max(node.inputs.size(), info != nullptr ? info->inputs.size() : 0);
    if (info == nullptr || !info->inputName(count).empty()) ++count;
    if (count == 1) return rewire({reader, 0}, source);
    QMenu* menu = createMenu();
    for (std::size_t slot = 0; slot < count; ++slot) {
        const ValueId now = node.input(slot);
        const QString text = now ? tr("As %1, in place of %2").arg(inputLabel(info, slot), toQString(model()[now].name))
                                 : tr("As %1").arg(inputLabel(info, slot));
        menu->addAction(plainMenuText(text), this, [=, this] { rewire({reader, static_cast<int>(slot)}, source); });
    }
    menu->popup(globalPosition);
}

void EditActions::cut(CutSide side) {
    CutBoundary boundary = boundaryOf(model(), nodes());
    if (side != CutSide::Both)
        for (const ValueId value : selectedValues()) {
            boundary.inputs.insert(value);
            boundary.outputs.insert(value);
        }
    Cut step;
    if (side != CutSide::After) step.inputs = refsTo(model(), boundary.inputs);
    if (side != CutSide::Before) step.outputs = refsTo(model(), boundary.outputs);
    m_document.apply(step);
}

void EditActions::replaceWeight() {
    askFileToOpen(&m_view, tr("Replace with a Weight"), tensorFileFilter(),
                  [this, tensor = ValueRef::to(model(), tensor())](const std::filesystem::path& file) {
                      m_document.apply(ReplaceWeight{tensor, {.file = file}});
                  });
}

void EditActions::exportWeight() {
    const std::filesystem::path folder = m_document.history().settings().model.parent_path();
    askFileToSave(&m_view, tr("Export the Weight"), folder / fileNameFor(model()[tensor()].name),
                  tr("NumPy arrays (*.npy)"), [this, weight = *selectedWeight()](const std::filesystem::path& file) {
                      m_document.write(file, [weight, file](Progress& progress) {
                          saveWeight(weight, file, progress);
                          return Report();
                      });
                  });
}

void EditActions::chain() {
    askFileToOpen(&m_view, tr("Choose the Model That Comes After This One"), tr("ONNX models (*.onnx);;All files (*)"),
                  [this](const std::filesystem::path& file) {
                      m_loader.start(
                          tr("Open %1").arg(toQString(file.filename())),
                          [file](Progress& progress) { return loadModel(file, progress); },
                          [this, file](const Model& other) { askToChain(m_document, file, other, &m_view); });
                  });
}

} // namespace netsmith
