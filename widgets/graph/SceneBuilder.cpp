#include "widgets/graph/SceneBuilder.h"

#include "core/Text.h"
#include "core/graph/Operators.h"
#include "core/processing/StageBuilder.h"

#include <QCoreApplication>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

namespace netsmith {
namespace {

using Kind = Scene::Box::Kind;

constexpr int focusRadius = 3;
constexpr int mostRowsOfAKind = 12;
constexpr int longestTitle = 25;
constexpr int longestName = 41;
constexpr int longestRowText = 25;
constexpr int longestSymbol = 11;
constexpr int longestShape = 41;
constexpr std::int64_t longestListShown = 4;
/// How exporters write "to the end".
constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

/// On one line, and with its middle left out if it is too long.
QString oneLine(std::string_view text, int longest) {
    QString line = QString::fromUtf8(text);
    if (line.size() > longest) line = line.first(longest / 2) + u'…' + line.last(longest / 2);
    for (QChar& letter : line)
        if (letter < u' ' || letter == QChar::LineSeparator || letter == QChar::ParagraphSeparator) letter = u' ';
    return line;
}

/// Nothing unless the weight is a single number or a short list of indices that can be read.
std::optional<std::string> smallValuesText(const Weight& weight) {
    const bool shortList = weight.rank() == 1 && weight.type() == DataType::Int64 && weight.size() <= longestListShown;
    if (!shortList && (weight.rank() > 0 || !(isFloat(weight.type()) || isInteger(weight.type())))) return std::nullopt;
    try {
        if (isFloat(weight.type())) return toText(weight.load().toVector<double>().front());
        std::vector<std::string> numbers;
        for (const std::int64_t number : weight.load().toVector<std::int64_t>())
            numbers.push_back(number >= unbounded ? "∞" : number <= -unbounded ? "-∞" : std::to_string(number));
        return shortList ? "[" + join(numbers) + "]" : numbers.front();
    } catch (const Error&) {
        return std::nullopt; // The row shows the shape; the model's problems say why its file cannot be read.
    }
}

/// The type that a DequantizeLinear node makes `dequantized` from.
std::string quantizedType(const Model& model, const Shapes& shapes, ValueId dequantized) {
    const DataType type = shapes[model[model.producer(dequantized)].input(0)].element;
    return std::string(type == DataType::Undefined ? "QDQ" : toText(type));
}

QString shapeLabel(const Type& type) {
    if (!type.isTensor()) return type.known() ? oneLine(toText(type), longestTitle) : QString();
    if (!type.shape) return {};
    if (type.shape->empty()) return QCoreApplication::translate("netsmith::Scene", "scalar");
    Shape shape = *type.shape;
    for (Dim& dim : shape)
        if (dim.named() && dim.symbol.size() > longestSymbol)
            dim.symbol = oneLine(dim.symbol, longestSymbol).toStdString();
    return oneLine(toText(shape), longestShape);
}

/// "before/resize" for the node "before/resize/Mul". Empty for a node of the network itself.
std::string_view stageScopeOf(const Node& node) {
    for (const std::string_view prefix : {StageBuilder::beforePrefix, StageBuilder::afterPrefix}) {
        if (!node.name.starts_with(prefix)) continue;
        if (const std::size_t end = node.name.find('/', prefix.size()); end != std::string::npos)
            return std::string_view(node.name).substr(0, end);
    }
    return {};
}

double roundUpToEven(double length) {
    return 2 * std::ceil(length / 2);
}

} // namespace

SceneBuilder::SceneBuilder(Scene& scene)
    : m_scene(scene), m_model(scene.model()), m_shapes(*scene.request().shapes), m_options(scene.request().options),
      m_ruler(scene.request().font), m_lastTargets(m_model.valueCapacity(), -1) {}

void SceneBuilder::build(Progress& progress) {
    const GraphId graph = m_scene.request().graph;
    const std::vector<NodeId> nodes = m_model.nodes(graph);
    m_scene.m_folding = Folding(m_model, graph, nodes, m_options.foldQuantization);
    m_scene.m_nodeBoxes.assign(m_model.nodeCapacity(), -1);
    m_scene.m_valueBoxes.assign(m_model.valueCapacity(), -1);
    m_scene.m_boxes.reserve(nodes.size() + m_model[graph].inputs.size() + m_model[graph].outputs.size());
    progress.check();

    for (const ValueId input : m_model.inputs(graph))
        addTerminal(Kind::Input, input);
    for (const NodeId node : nodes)
        if (!m_scene.m_folding.hides(node)) addNode(node);
    // Linking may add boxes, so this keeps no reference to one.
    for (int box = 0, end = layout::countOf(m_scene.m_boxes); box < end; ++box) {
        if (const NodeId node = m_scene.m_boxes[box].node) linkInputs(node, false);
        for (const NodeId member : std::vector(m_scene.m_boxes[box].members))
            linkInputs(member, true);
    }
    for (const Port& output : m_model[graph].outputs) {
        if (!output.value) continue;
        addLink(output.value, addTerminal(Kind::Output, output.value), -1);
        if (output.type.shape) m_declaredOutputs.emplace(output.value, &output.type);
    }
    placeFoldedNodes(nodes);
    groupLinks();
    if (const std::vector<bool> kept = nearFocus(); std::ranges::contains(kept, true)) keepOnly(kept);
    arrange(progress);
}

int SceneBuilder::addTerminal(Kind kind, ValueId value) {
    const int box = layout::countOf(m_scene.m_boxes);
    m_scene.m_boxes.push_back({.kind = kind, .value = value});
    if (kind != Kind::Output) m_scene.m_valueBoxes[value.index] = box;
    const NodeId producer = m_model.producer(value);
    if (kind == Kind::Output && producer && m_scene.m_folding.hides(producer))
        m_scene.m_nodeBoxes[producer.index] = box;
    return box;
}

void SceneBuilder::addNode(NodeId id) {
    int box = layout::countOf(m_scene.m_boxes);
    if (const std::string_view stage = m_options.foldStages ? stageScopeOf(m_model[id]) : ""; stage.empty()) {
        m_scene.m_boxes.push_back({.category = categoryOf(m_model[id]), .node = id});
    } else {
        const auto [known, isNew] = m_stageBoxes.try_emplace(stage, box);
        if (isNew) m_scene.m_boxes.push_back({.kind = Kind::Stage, .category = Category::Stage});
        box = known->second;
        m_scene.m_boxes[box].members.push_back(id);
    }
    m_scene.m_nodeBoxes[id.index] = box;
    for (const ValueId output : m_model[id].outputs)
        if (output) m_scene.m_valueBoxes[output.index] = box;
}

void SceneBuilder::linkInputs(NodeId id, bool inStage) {
    const Node& node = m_model[id];
    const int box = m_scene.m_nodeBoxes[id.index];
    const auto link = [&](ValueId value, int slot) {
        if (!value || m_scene.m_folding.row(m_model, value)) return;
        if (!inStage)
            addLink(value, box, slot);
        else if (m_scene.m_valueBoxes[m_scene.shownAs(value).index] != box)
            addLink(value, box, -1);
    };
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot)
        link(node.inputs[slot], slot);
    if (node.subgraphs().empty()) return;
    for (const ValueId value : m_model.dependencies(id))
        link(value, -1);
}

void SceneBuilder::addLink(ValueId value, int target, int slot) {
    if (std::exchange(m_lastTargets[value.index], target) == target) return;
    const ValueId made = m_scene.shownAs(value);
    if (m_scene.m_valueBoxes[made.index] < 0) addTerminal(Kind::Outer, made);
    m_scene.m_links.push_back(
        {.source = m_scene.m_valueBoxes[made.index], .target = target, .made = made, .read = value, .slot = slot});
}

void SceneBuilder::placeFoldedNodes(std::span<const NodeId> nodes) {
    for (const NodeId node : nodes | std::views::reverse) {
        if (!m_scene.m_folding.hides(node)) continue;
        const std::span<const Use> uses = m_model.uses(m_model[node].output());
        if (!uses.empty()) m_scene.m_nodeBoxes[node.index] = m_scene.m_nodeBoxes[uses.front().node.index];
    }
}

void SceneBuilder::groupLinks() {
    const auto by = [&](int Scene::Link::* end) {
        return layout::Groups(layout::countOf(m_scene.m_boxes), [&](auto add) {
            for (int link = 0; link < std::ssize(m_scene.m_links); ++link)
                add(m_scene.m_links[link].*end, link);
        });
    };
    m_scene.m_linksInto = by(&Scene::Link::target);
    m_scene.m_linksOutOf = by(&Scene::Link::source);
}

std::vector<bool> SceneBuilder::nearFocus() const {
    std::vector<int> centres;
    for (const NodeId node : m_scene.request().focus.nodes)
        centres.push_back(m_scene.boxFor(node));
    for (const ValueId value : m_scene.request().focus.values)
        centres.push_back(m_scene.boxFor(value));
    std::erase(centres, -1);

    std::vector<bool> near(m_scene.m_boxes.size());
    for (const bool forward : {false, true}) {
        std::vector<bool> reached(near.size());
        std::vector<int> ring = centres;
        for (int distance = 0; distance <= focusRadius; ++distance) {
            std::vector<int> next;
            for (const int box : ring) {
                if (reached[box]) continue;
                reached[box] = near[box] = true;
                for (const int link : forward ? m_scene.linksOutOf(box) : m_scene.linksInto(box))
                    next.push_back(forward ? m_scene.m_links[link].target : m_scene.m_links[link].source);
            }
            ring = std::move(next);
        }
    }
    return near;
}

void SceneBuilder::keepOnly(const std::vector<bool>& kept) {
    for (const Scene::Link& link : m_scene.m_links) {
        m_scene.m_boxes[link.source].hasMoreAfter |= !kept[link.target];
        m_scene.m_boxes[link.target].hasMoreBefore |= !kept[link.source];
    }
    std::vector<int> renumbered(kept.size(), -1);
    std::vector<Scene::Box> boxes;
    for (std::size_t box = 0; box < kept.size(); ++box) {
        if (!kept[box]) continue;
        renumbered[box] = layout::countOf(boxes);
        boxes.push_back(m_scene.m_boxes[box]);
    }
    m_scene.m_boxes = std::move(boxes);
    std::erase_if(m_scene.m_links, [&](const Scene::Link& link) { return !kept[link.source] || !kept[link.target]; });
    for (Scene::Link& link : m_scene.m_links) {
        link.source = renumbered[link.source];
        link.target = renumbered[link.target];
    }
    for (std::vector<int>* table : {&m_scene.m_nodeBoxes, &m_scene.m_valueBoxes})
        for (int& box : *table)
            if (box >= 0) box = renumbered[box];
    groupLinks();
}

layout::Size SceneBuilder::describe(Scene::Box& box) {
    box.firstRow = layout::countOf(m_scene.m_rows);
    if (box.node) {
        const Node& node = m_model[box.node];
        const bool named = m_options.names && !node.name.empty();
        box.title = named ? oneLine(node.name, longestName) : oneLine(node.op, longestTitle);
        if (m_options.weights) addWeightRows(node);
        if (m_options.attributes) addAttributeRows(node);
        addGraphRows(node);
    } else if (box.kind == Kind::Stage) {
        const std::string_view stage = stageScopeOf(m_model[box.members.front()]);
        box.title = oneLine(stage.substr(stage.find('/') + 1), longestTitle);
        m_scene.m_rows.push_back({.name = QCoreApplication::translate("netsmith::Scene", "nodes"),
                                  .text = QStringLiteral(" = %1").arg(box.members.size())});
    } else {
        box.title = oneLine(m_model[box.value].name, m_options.names ? longestName : longestTitle);
    }
    box.rowCount = layout::countOf(m_scene.m_rows) - box.firstRow;

    double textWidth = m_ruler.width(box.title, TextRole::Title);
    for (Scene::Row& row : m_scene.m_rows | std::views::drop(box.firstRow)) {
        row.textOffset = m_ruler.width(row.name, TextRole::RowName) + 1;
        textWidth = std::max(textWidth, row.textOffset + m_ruler.width(row.text, TextRole::Row));
    }
    const double width = roundUpToEven(textWidth + 2 * metrics::textPadding);
    if (box.rowCount == 0) return {width, metrics::headerHeight};
    return {std::max(width, metrics::narrowestList),
            metrics::headerHeight + 2 * metrics::rowsPadding + box.rowCount * metrics::rowHeight};
}

void SceneBuilder::addWeightRows(const Node& node) {
    int count = 0;
    for (int slot = 0; slot < std::ssize(node.inputs); ++slot) {
        const ValueId value = node.inputs[slot];
        const std::optional<Weight> weight = value ? m_scene.m_folding.row(m_model, value) : std::nullopt;
        if (!weight) continue;
        if (++count > mostRowsOfAKind) {
            m_scene.m_rows.push_back({.text = QStringLiteral("⟨…⟩")});
            return;
        }
        const ValueId stored = m_scene.shownAs(value);
        const std::optional<std::string> values = stored == value ? smallValuesText(*weight) : std::nullopt;
        std::string text = values ? " = " + *values : "⟨" + toText(weight->shape()) + "⟩";
        if (stored != value) text += " " + quantizedType(m_model, m_shapes, value);
        const OperatorInfo* info = findOperator(m_model, node);
        const std::string_view name = info != nullptr ? info->inputName(slot) : std::string_view();
        m_scene.m_rows.push_back({.name = name.empty() ? QString::number(slot) : QString::fromUtf8(name),
                                  .text = oneLine(text, longestRowText),
                                  .value = stored,
                                  .slot = slot});
    }
}

void SceneBuilder::addAttributeRows(const Node& node) {
    std::vector<const Attribute*> attributes;
    for (const Attribute& attribute : node.attributes)
        if (!std::holds_alternative<GraphId>(attribute.value)) attributes.push_back(&attribute);
    std::ranges::stable_sort(attributes, {}, &Attribute::name);
    for (const Attribute* attribute : attributes | std::views::take(mostRowsOfAKind))
        m_scene.m_rows.push_back({.name = oneLine(attribute->name, longestTitle),
                                  .text = " = " + oneLine(toText(*attribute), longestRowText)});
    if (std::ssize(attributes) > mostRowsOfAKind) m_scene.m_rows.push_back({.text = QStringLiteral("…")});
}

void SceneBuilder::addGraphRows(const Node& node) {
    const auto add = [&](std::string_view name, GraphId graph) {
        m_scene.m_rows.push_back({.name = oneLine(name, longestTitle), .text = QStringLiteral(" ›"), .graph = graph});
    };
    if (const GraphId function = m_model.function(node)) add("ƒ " + node.op, function);
    for (const Attribute& attribute : node.attributes) {
        if (const auto* graph = std::get_if<GraphId>(&attribute.value)) add(attribute.name, *graph);
        if (const auto* graphs = std::get_if<std::vector<GraphId>>(&attribute.value))
            for (const GraphId graph : *graphs)
                add(attribute.name, graph);
    }
}

layout::Edge SceneBuilder::describe(Scene::Link& link) {
    const Type& inferred = m_shapes[link.read];
    const Type& type =
        !inferred.shape && m_declaredOutputs.contains(link.read) ? *m_declaredOutputs[link.read] : inferred;
    link.label = m_options.names ? oneLine(m_model[link.read].name, longestName) : shapeLabel(type);
    layout::Size size{m_ruler.width(link.label, TextRole::Label), link.label.isEmpty() ? 0 : metrics::labelHeight};
    if (link.made != link.read) {
        link.badge = QString::fromStdString(quantizedType(m_model, m_shapes, link.read));
        link.badgeWidth = std::ceil(m_ruler.width(link.badge, TextRole::Row)) + 2 * metrics::badgePadding;
        size = {std::max(size.width, link.badgeWidth), size.height + metrics::labelHeight};
    }
    const NodeId reader = m_scene.m_boxes[link.target].node;
    const bool sizes = type.element == DataType::Int64 || (reader && m_model[reader].is("Shape"));
    return {.source = link.source, .target = link.target, .port = link.made.index, .label = size, .auxiliary = sizes};
}

void SceneBuilder::arrange(Progress& progress) {
    layout::Graph graph;
    graph.direction = m_options.horizontal ? layout::Direction::LeftRight : layout::Direction::TopDown;
    graph.nodes.reserve(m_scene.m_boxes.size());
    graph.edges.reserve(m_scene.m_links.size());
    for (Scene::Box& box : m_scene.m_boxes) {
        progress.check();
        graph.nodes.push_back(describe(box));
    }
    for (Scene::Link& link : m_scene.m_links)
        graph.edges.push_back(describe(link));
    m_scene.m_drawing = layout::arrange(graph, progress);
    index(graph);
}

void SceneBuilder::index(const layout::Graph& graph) {
    const layout::Drawing& drawing = m_scene.m_drawing;
    const auto rectAt = [](layout::Point corner, layout::Size size) {
        return QRectF(corner.x, corner.y, size.width, size.height);
    };
    std::vector<QRectF> rects;
    rects.reserve(std::max(graph.nodes.size(), drawing.routeCount()));
    for (std::size_t box = 0; box < graph.nodes.size(); ++box)
        rects.push_back(m_scene.m_boxes[box].rect = rectAt(drawing.nodes[box], graph.nodes[box]));
    m_scene.m_boxIndex = SpatialIndex(rects, m_options.horizontal);

    rects.clear();
    for (std::size_t route = 0; route < drawing.routeCount(); ++route) {
        QRectF rect = route < graph.edges.size() ? rectAt(drawing.labels[route], graph.edges[route].label)
                                                 : rectAt(drawing.route(route).front(), {});
        for (const auto [x, y] : drawing.route(route))
            rect.setCoords(std::min(rect.left(), x), std::min(rect.top(), y), std::max(rect.right(), x),
                           std::max(rect.bottom(), y));
        rects.push_back(rect);
    }
    m_scene.m_routeIndex = SpatialIndex(rects, m_options.horizontal);
}

} // namespace netsmith
