#pragma once

#include "app/gui/MainWindow.h"
#include "tests/support/Support.h"

#include <QWidget>

namespace netsmith {
class ListTable;
}

namespace netsmith::test {

/// Uses a main window as a person would, with mouse and key events. Its settings start empty and stay in a scratch
/// folder. Where what it looks for does not appear, the test fails and ends.
class Driver {
public:
    Driver();
    ~Driver();

    Scratch scratch;
    Document document{standardBackends()};

    MainWindow& window() const { return *m_window; }
    GraphView& graph() const { return m_window->workspace().graphView(); }
    const Model& model() const { return document.model(); }

    /// Saves a model in ONNX's text format as `name` in the scratch folder.
    std::filesystem::path save(const std::string& text, std::string_view name = "model.onnx") const;
    /// By dropping it on the window.
    void open(const std::filesystem::path& path);
    void drop(const std::filesystem::path& path);
    /// Waits until no job runs and the graph is drawn.
    void settle();
    static void waitFor(const std::function<bool()>& condition, const QString& what);

    /// The visible widget of that type and object name.
    template <class T = QWidget>
    T* find(const QString& name = {}) {
        return static_cast<T*>(findWidget(name, [](QWidget* widget) { return dynamic_cast<T*>(widget) != nullptr; }));
    }
    /// The error that the window shows, or nothing.
    QString error() const;

    /// Sends a shortcut to the widget that has the focus.
    void press(const QKeySequence& keys);
    void click(QWidget* widget);
    /// By the text on it, in the dialog that is open or else in the window.
    void clickButton(const QString& text);
    void clickTab(const QString& title);
    void clickRow(ListTable* table, int row, Qt::MouseButton button = Qt::LeftButton);
    /// Replaces the text of a line edit, without Enter.
    void type(const QString& name, const QString& text);
    /// Replaces the text of a line edit, and presses Enter.
    void enter(const QString& name, const QString& text);
    void choose(const QString& comboBox, const QString& item);
    /// In the menu that is open.
    void chooseItem(const QString& text);
    void chooseFromMenuBar(const QString& menu, const QString& item);
    /// In the file dialog that is open.
    void chooseFile(const std::filesystem::path& path);

    /// Scrolls the node that makes the value into view, and returns a point on it.
    QPoint nodePoint(std::string_view output);
    QPoint valuePoint(std::string_view name);
    void clickGraph(const QPoint& point, Qt::MouseButton button = Qt::LeftButton, Qt::KeyboardModifiers keys = {});

private:
    QWidget* findWidget(const QString& name, const std::function<bool(QWidget*)>& accept);

    std::unique_ptr<MainWindow> m_window;
};

/// The texts of a column, from top to bottom.
QStringList columnOf(const ListTable* table, int column = 0);

} // namespace netsmith::test
