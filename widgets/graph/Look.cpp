#include "widgets/graph/Look.h"

namespace netsmith {
namespace {

QRgb categoryColour(Category category, bool dark) {
    switch (category) {
    case Category::Terminal: return dark ? 0xff4a4d52 : 0xffeeeeee;
    case Category::Other: return dark ? 0xff3d3f44 : 0xff333333;
    case Category::Dropout: return 0xff454770;
    case Category::Data: return 0xff555555;
    case Category::Quantization: return dark ? 0xff63350a : 0xff502800;
    case Category::Shape: return 0xff6c4f47;
    case Category::Tensor: return 0xff59423b;
    case Category::Transform: return 0xff335544;
    case Category::Activation: return 0xff702921;
    case Category::Pool: return 0xff335533;
    case Category::Attention: return 0xff783c00;
    case Category::Stage: return 0xff1d6f78;
    case Category::Layer: return 0xff335588;
    }
    std::unreachable();
}

Shade shadeOf(Category category) {
    return shade::firstCategory + static_cast<Shade>(category);
}

QList<QRgb> shadesFor(const QPalette& palette, bool dark, const Colouring& colouring) {
    QList<QRgb> shades(shade::selected + 1, palette.color(QPalette::Base).rgb());
    shades[shade::edge] = dark ? 0xff70747a : 0xff9a9a9a;
    shades[shade::uncoloured] = dark ? 0xff3d3f44 : 0xffd9d9d9;
    for (int category = 0; category <= static_cast<int>(Category::Layer); ++category)
        shades[shade::firstCategory + category] = categoryColour(static_cast<Category>(category), dark);
    for (int colour = 0; colour < std::ssize(colouring.colours()); ++colour)
        shades[shade::firstColouring + colour] = colouring.colours()[colour].rgb();
    shades[shade::warning] = 0xffe8a000;
    shades[shade::error] = 0xffd92d20;
    shades[shade::selected] = dark ? 0xffff5a50 : 0xffee0000;
    return shades;
}

std::vector<Shade> boxShadesFor(const Scene& scene, const Colouring& colouring) {
    std::vector<Shade> shades;
    shades.reserve(scene.boxes().size());
    for (const Scene::Box& box : scene.boxes())
        shades.push_back(colouring.empty() || box.value ? shadeOf(box.category) : shade::uncoloured);
    // A tint on a folded or nested node must not go unseen, so it passes to a box that has none of its own.
    for (const auto& [node, colour] : colouring.classes()) {
        const int box = colouring.isScale() ? scene.boxHolding(node) : scene.boxFor(node);
        if (box < 0) continue;
        const NodeId shown = scene.boxes()[box].node;
        if (shown == node || !colouring.classes().contains(shown))
            shades[box] = std::max(shades[box], static_cast<Shade>(shade::firstColouring + colour));
    }
    return shades;
}

} // namespace

Look::Look(const Scene& scene, const QPalette& palette, const Colouring& colouring,
           const std::vector<Problem>& problems)
    : text(palette.color(QPalette::Text)), link(palette.color(QPalette::Link)),
      boxShades(boxShadesFor(scene, colouring)) {
    const QColor base = palette.color(QPalette::Base);
    const bool dark = base.lightness() < text.lightness();
    line = dark ? QColor(0x9a9ea5) : QColor(0x222222);
    border = dark ? QColor(0x686c73) : QColor(0x333333);
    list = dark ? base.lighter(130) : base;
    shades = shadesFor(palette, dark, colouring);
    for (const Problem& problem : problems) {
        const int box = problem.node ? scene.boxFor(problem.node) : scene.boxFor(problem.value);
        if (box < 0) continue;
        Mark& mark = marks[box];
        if (problem.severity == Problem::Severity::Error) mark.shade = shade::error;
        mark.messages.push_back(problem.message);
    }
}

Highlight::Highlight(const Scene& scene, const GraphSelection& selection) {
    for (const NodeId node : selection.nodes) {
        if (const int box = scene.boxHolding(node); box >= 0) boxes.insert(box);
        if (const ValueId value = scene.shownAs(node)) values.insert(value);
    }
    for (const ValueId value : selection.values)
        if (value) values.insert(scene.shownAs(value));
}

} // namespace netsmith
