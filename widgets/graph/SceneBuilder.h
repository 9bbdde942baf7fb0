#pragma once

#include "widgets/graph/Scene.h"
#include "widgets/graph/SceneFonts.h"

namespace netsmith {

/// Fills a scene from its request: boxes and links first, then their text and sizes, then the layout.
class SceneBuilder {
public:
    explicit SceneBuilder(Scene& scene);

    void build(Progress& progress);

private:
    int addTerminal(Scene::Box::Kind kind, ValueId value);
    void addNode(NodeId id);
    void linkInputs(NodeId id, bool inStage);
    void addLink(ValueId value, int target, int slot);
    void placeFoldedNodes(std::span<const NodeId> nodes);
    void groupLinks();
    std::vector<bool> nearFocus() const;
    void keepOnly(const std::vector<bool>& kept);

    layout::Size describe(Scene::Box& box);
    layout::Edge describe(Scene::Link& link);
    void addWeightRows(const Node& node);
    void addAttributeRows(const Node& node);
    void addGraphRows(const Node& node);
    void arrange(Progress& progress);
    void index(const layout::Graph& graph);

    Scene& m_scene;
    const Model& m_model;
    const Shapes& m_shapes;
    const GraphOptions& m_options;
    TextRuler m_ruler;
    /// By value, the last box that it was linked to.
    std::vector<int> m_lastTargets;
    std::unordered_map<std::string_view, int> m_stageBoxes;
    std::unordered_map<ValueId, const Type*> m_declaredOutputs;
};

} // namespace netsmith
