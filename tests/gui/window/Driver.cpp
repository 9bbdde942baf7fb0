#include "tests/gui/window/Driver.h"

#include "widgets/common/ListTable.h"
#include "widgets/common/Text.h"
#include "widgets/graph/GraphView.h"

#include <QtWidgets>

namespace netsmith::test {
namespace {

constexpr int patienceMs = 60'000;

/// Fails the test and leaves it. Any other exception would end the whole program.
void require(bool condition, const QString& otherwise) {
    const QTest::ThrowOnFailEnabler leave;
    QVERIFY2(condition, qPrintable(otherwise));
}

QString withoutMnemonic(QString text) {
    return text.remove('&');
}

void scrollTo(QWidget* widget) {
    for (QWidget* outer = widget; outer != nullptr; outer = outer->parentWidget())
        if (auto* area = qobject_cast<QScrollArea*>(outer)) area->ensureWidgetVisible(widget);
}

void clickAt(QWidget* widget, const QPoint& point, Qt::MouseButton button, Qt::KeyboardModifiers keys = {}) {
    QTest::mouseClick(widget, button, keys, point);
    // The platform, not the mouse event, asks for a context menu.
    if (button != Qt::RightButton) return;
    QContextMenuEvent request(QContextMenuEvent::Mouse, point, widget->mapToGlobal(point));
    QApplication::sendEvent(widget, &request);
}

} // namespace

Driver::Driver() {
    qputenv("XDG_DATA_HOME", QByteArray::fromStdString(scratch / "data"));
    QCoreApplication::setOrganizationName("Netsmith");
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, toQString(scratch / "settings"));
    m_window = std::make_unique<MainWindow>(document);
    m_window->show();
    waitFor([&] { return m_window->isActiveWindow(); }, "the window");
}

Driver::~Driver() = default;

std::filesystem::path Driver::save(const std::string& text, std::string_view name) const {
    saveModel(parseModel(text), scratch / name);
    return scratch / name;
}

void Driver::open(const std::filesystem::path& path) {
    drop(path);
    require(error().isEmpty(), error());
}

void Driver::drop(const std::filesystem::path& path) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(toQString(path))});
    const QPointF point = m_window->rect().center();
    QDragEnterEvent enter(point, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window.get(), &enter);
    QDropEvent release(point, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(m_window.get(), &release);
    settle();
}

void Driver::settle() {
    const auto quiet = [&] {
        return document.jobs().idle() && (!document.isOpen() || !graph().isVisible() || graph().isDrawn());
    };
    do {
        waitFor(quiet, "the jobs to end");
        QTest::qWait(1);
    } while (!quiet());
}

void Driver::waitFor(const std::function<bool()>& condition, const QString& what) {
    require(QTest::qWaitFor(condition, patienceMs), "Waited in vain for " + what);
}

QWidget* Driver::findWidget(const QString& name, const std::function<bool(QWidget*)>& accept) {
    settle();
    QWidget* top = QApplication::activeModalWidget() != nullptr ? QApplication::activeModalWidget() : m_window.get();
    for (QWidget* widget : top->findChildren<QWidget*>() << top)
        if (widget->isVisible() && (name.isEmpty() || widget->objectName() == name) && accept(widget)) return widget;
    require(false, "There is no such widget: '" + name + "'. " + error());
    return nullptr;
}

QString Driver::error() const {
    const auto* label = m_window->findChild<QLabel*>("noticeError");
    return label->isVisible() ? label->text() : QString();
}

void Driver::press(const QKeySequence& keys) {
    if (QApplication::activeModalWidget() == nullptr) {
        // A window manager would do this when a dialog closes.
        m_window->activateWindow();
        waitFor([&] { return m_window->isActiveWindow(); }, "the window");
    }
    QWidget* focus = QApplication::focusWidget();
    QTest::keySequence(focus != nullptr ? focus : m_window.get(), keys);
    settle();
}

void Driver::click(QWidget* widget) {
    scrollTo(widget);
    const bool isCheckBox = qobject_cast<QCheckBox*>(widget) != nullptr;
    clickAt(widget, isCheckBox ? QPoint(8, widget->height() / 2) : widget->rect().center(), Qt::LeftButton);
    settle();
}

void Driver::clickButton(const QString& text) {
    click(findWidget(QString(), [&](QWidget* widget) {
        const auto* button = qobject_cast<QAbstractButton*>(widget);
        return button != nullptr && (withoutMnemonic(button->text()) == text || button->accessibleName() == text);
    }));
}

void Driver::clickTab(const QString& title) {
    for (QTabBar* bar : m_window->findChildren<QTabBar*>())
        for (int index = 0; index < bar->count(); ++index)
            if (bar->isVisible() && bar->tabText(index) == title) {
                clickAt(bar, bar->tabRect(index).center(), Qt::LeftButton);
                return settle();
            }
    require(false, "There is no tab " + title);
}

void Driver::clickRow(ListTable* table, int row, Qt::MouseButton button) {
    const QModelIndex index = table->model()->index(row, 0);
    table->scrollTo(index);
    clickAt(table->viewport(), table->visualRect(index).center(), button);
    settle();
}

void Driver::type(const QString& name, const QString& text) {
    auto* line = find(name);
    scrollTo(line);
    line->setFocus();
    QTest::keySequence(line, QKeySequence::SelectAll);
    QTest::keyClick(line, Qt::Key_Delete);
    QTest::keyClicks(line, text);
    if (QWidget* completions = QApplication::activePopupWidget()) completions->hide();
    settle();
}

void Driver::enter(const QString& name, const QString& text) {
    type(name, text);
    QTest::keyClick(find(name), Qt::Key_Return);
    settle();
}

void Driver::choose(const QString& comboBox, const QString& item) {
    auto* box = find<QComboBox>(comboBox);
    const int wanted = box->findText(item);
    require(wanted >= 0, "There is no item " + item);
    box->showPopup();
    QTest::keyClick(box->view(), Qt::Key_Home);
    for (int step = 0; step < box->count() && box->view()->currentIndex().row() < wanted; ++step)
        QTest::keyClick(box->view(), Qt::Key_Down);
    QTest::keyClick(box->view(), Qt::Key_Return);
    settle();
}

void Driver::chooseItem(const QString& text) {
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    require(menu != nullptr, "No menu is open for " + text);
    QStringList offered;
    for (QAction* action : menu->actions()) {
        if (!action->isVisible() || !action->isEnabled()) continue;
        offered << withoutMnemonic(action->text());
        if (!offered.back().startsWith(text)) continue;
        const QMenu* submenu = action->menu();
        QTest::mouseMove(menu, menu->actionGeometry(action).center());
        clickAt(menu, menu->actionGeometry(action).center(), Qt::LeftButton);
        if (submenu != nullptr) waitFor([&] { return submenu->isVisible(); }, "the menu " + text);
        return settle();
    }
    require(false, "There is no item " + text + " among " + offered.join(", "));
}

void Driver::chooseFromMenuBar(const QString& menu, const QString& item) {
    QMenuBar* bar = m_window->menuBar();
    for (QAction* action : bar->actions())
        if (withoutMnemonic(action->text()) == menu) clickAt(bar, bar->actionGeometry(action).center(), Qt::LeftButton);
    chooseItem(item);
}

void Driver::chooseFile(const std::filesystem::path& path) {
    enter("fileNameEdit", toQString(path));
}

QPoint Driver::nodePoint(std::string_view output) {
    const NodeId node = producerOf(model(), output);
    graph().reveal(node);
    settle();
    return graph().pointOf(node).value();
}

QPoint Driver::valuePoint(std::string_view name) {
    const ValueId value = model().findValue(name, graph().currentGraph());
    graph().reveal(value);
    settle();
    return graph().pointOf(value).value();
}

void Driver::clickGraph(const QPoint& point, Qt::MouseButton button, Qt::KeyboardModifiers keys) {
    graph().viewport()->setFocus();
    clickAt(graph().viewport(), point, button, keys);
    settle();
}

QStringList columnOf(const ListTable* table, int column) {
    QStringList texts;
    for (int row = 0; row < table->rowCount(); ++row)
        texts << table->model()->index(row, column).data().toString();
    return texts;
}

} // namespace netsmith::test
