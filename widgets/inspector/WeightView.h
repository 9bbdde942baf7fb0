#pragma once

#include "widgets/document/Jobs.h"
#include "widgets/inspector/WeightSummary.h"

#include <QCoreApplication>
#include <QWidget>

class QLabel;
class QLineEdit;
class QVBoxLayout;

namespace netsmith {

class ListTable;

/// A weight's statistics, histogram and values, all read in the background.
class WeightView : public QWidget {
    Q_DECLARE_TR_FUNCTIONS(WeightView)

public:
    WeightView(Jobs& jobs, Weight weight, QWidget* parent = nullptr);

private:
    QLayout* createPager();
    void showSummary(const WeightSummary& summary);
    void showPage(std::int64_t first);
    void goToTypedIndex();

    Weight m_weight;
    std::int64_t m_first = 0;
    QVBoxLayout* m_layout;
    QLabel* m_status;
    QLineEdit* m_index = nullptr;
    ListTable* m_values;
    JobRunner m_summarizer;
    JobRunner m_reader;
};

} // namespace netsmith
