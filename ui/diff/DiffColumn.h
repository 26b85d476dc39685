#pragma once

#include "ui/code/LineView.h"
#include "ui/diff/DiffRows.h"

class QToolButton;

namespace paddock {

// One column of a diff on the screen.
class DiffColumn : public LineView {
    Q_OBJECT

public:
    enum class Numbers { Old, New, Both };

    explicit DiffColumn(QWidget *parent = nullptr);

    void setDiffRows(const DiffColumnRows &column, Numbers numbers, int largestNumber, bool keepPosition);
    // The same rows with their highlighting.
    void setDecoratedRows(const QList<DiffRow> &rows);
    const QList<DiffRow> &diffRows() const { return m_diffRows; }
    void setPaths(const QStringList &paths) { m_paths = paths; } // of the files, in order
    // An empty label means no button.
    void setButtonLabels(const QString &forFile, const QString &forHunk);

signals:
    void buttonClicked(int file, int hunk); // hunk is -1 for a file's button

protected:
    Excerpt linesOfRows(int first, int last) const override;
    QString gutterText(int row) const override;
    QColor rowBackground(int row) const override;
    Formats rowFormats(int row) const override;
    void resizeEvent(QResizeEvent *event) override;

private:
    void placeButtons();
    QToolButton *makeButton(const DiffRow &row, const QString &label);
    void dropButtons();

    QList<DiffRow> m_diffRows;
    QStringList m_paths;
    Numbers m_numbers = Numbers::Both;
    int m_digits = 2;
    QString m_fileLabel;
    QString m_hunkLabel;
    QHash<int, QToolButton *> m_buttons; // of the rows in view
};

} // namespace paddock
