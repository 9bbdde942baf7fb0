#include "app/gui/LazyTabs.h"

#include <QBoxLayout>

namespace netsmith {
namespace {

class LazyPage final : public QWidget {
public:
    explicit LazyPage(std::function<QWidget*()> build) : m_build(std::move(build)) {}

    QWidget* content() {
        if (m_content == nullptr) {
            m_content = m_build();
            auto* layout = new QVBoxLayout(this);
            layout->setContentsMargins({});
            layout->addWidget(m_content);
            setFocusProxy(m_content);
            m_content->show();
        }
        return m_content;
    }

protected:
    void showEvent(QShowEvent* /*event*/) override { content(); }

private:
    std::function<QWidget*()> m_build;
    QWidget* m_content = nullptr;
};

} // namespace

int LazyTabs::addLazyTab(const QString& title, std::function<QWidget*()> build, const QIcon& icon) {
    return addTab(new LazyPage(std::move(build)), icon, title);
}

QWidget* LazyTabs::open(int index) {
    setTabVisible(index, true);
    setCurrentIndex(index);
    return static_cast<LazyPage*>(widget(index))->content();
}

} // namespace netsmith
