#pragma once

#include "ui/inspector/Report.h"

#include <QScrollArea>

class QCheckBox;
class QFormLayout;
class QLabel;

namespace paddock {

class CodeView;
class ImageView;

// A report's facts, its bar of shares and its image.
class FactsPage : public QScrollArea {
public:
    FactsPage();

    void setReport(const Report &report);

private:
    QList<Fact> m_facts;
    QFormLayout *m_form;
    QLabel *m_sharesTitle;
    ShareBar *m_shares;
    ImageView *m_image;
};

// One of a report's texts, readable or raw. It is laid out only once its tab is in front.
class TextPage : public QWidget {
public:
    explicit TextPage(const QString &objectName);

    void setReportText(const ReportText &text);

protected:
    void showEvent(QShowEvent *event) override;

private:
    void refresh();

    ReportText m_text;
    QLabel *m_caption;
    QCheckBox *m_raw;
    CodeView *m_view;
};

} // namespace paddock
