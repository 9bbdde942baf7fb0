#pragma once

#include "widgets/document/Document.h"

#include <QMainWindow>

namespace netsmith {

class EditActions;
class GraphPage;
class GraphView;
class LazyTabs;

/// The tabs and docks around an open model.
class Workspace : public QMainWindow {
    Q_OBJECT

public:
    enum class Page : std::uint8_t {
        Graph,
        Processing,
        Inference,
        Latency,
        Compare,
        Diff,
        History,
        Find,
        Inspector,
        Tensor,
        Documentation,
        Problems,
        Layers,
        Jobs
    };

    explicit Workspace(Document& document, QWidget* parent = nullptr);

    /// Brings the page to the front, and returns its widget.
    QWidget* open(Page page);
    bool isShown(Page page) const;
    /// Opens a dock's page, or closes the dock if the page is shown.
    void toggle(Page page);
    void resetLayout();

    GraphPage& graphPage() const { return *m_graph; }
    GraphView& graphView() const;
    EditActions& edits() const { return *m_edits; }

signals:
    /// What `isShown` returns may have changed.
    void pagesChanged();

private:
    struct Place {
        LazyTabs* tabs = nullptr;
        int index = 0;
    };

    void createCentre();
    void createDocks();
    LazyTabs* addDock(const char* name, const QString& title, Qt::DockWidgetArea area);
    void addPage(Page page, LazyTabs* tabs, const QString& title, std::function<QWidget*()> build);
    template <class Panel>
    void addPage(Page page, LazyTabs* tabs, const QString& title) {
        addPage(page, tabs, title, [this] { return new Panel(m_document); });
    }
    QDockWidget* dockOf(Page page) const;

    Document& m_document;
    GraphPage* m_graph;
    EditActions* m_edits;
    std::map<Page, Place> m_pages;
};

} // namespace netsmith
