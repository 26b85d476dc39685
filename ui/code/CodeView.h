#pragma once

#include "ui/code/Latest.h"
#include "ui/code/LineView.h"

namespace paddock {

// Highlighted text with line numbers; read-only unless made editable. Ctrl+F finds, Ctrl+G goes to a line.
class CodeView : public LineView {
    Q_OBJECT

public:
    // A text with more than this stays read-only. Read-only, a long line is shown in pieces.
    static constexpr int maxEditableLineLength = 100'000;
    static constexpr int maxEditableLength = 2'000'000;

    explicit CodeView(QWidget *parent = nullptr);

    // The language is a name, an alias or a file's path.
    void setText(const QString &text, const QString &language = {});
    // For a newer version of the same text: the view stays where it is.
    void updateText(const QString &text);
    // Exactly what was set, until it is edited. Edits keep CRLF line ends.
    QString text() const;

    void setEditable(bool editable);
    void setLineNumbersShown(bool shown);
    void setWrapped(bool wrapped);
    // While read-only, shows invisible and direction-changing characters as ⟨U+202E⟩.
    void setRevealsHiddenCharacters(bool reveals);

    void goToLine(int line); // from 1
    int currentLine() const;
    void askForLine();

signals:
    void edited();

protected:
    QString gutterText(int row) const override;
    QColor rowBackground(int row) const override;
    Formats rowFormats(int row) const override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    struct Rows {
        QStringList texts;
        QList<int> continuations;
    };

    static Rows rowsOf(const QString &text, bool exact, bool reveal);
    void reload(const QString &text, bool keepPosition);
    void present(const Rows &rows, bool keepPosition);
    void highlight(const QStringList &rows);
    void noteEdit();
    void fitGutter();
    int lineOfRow(int row) const;

    QString m_text;
    QString m_language;
    QList<LineSpans> m_spans;
    Latest m_work;
    QTimer m_rehighlight;
    int m_wantedLine = 0;
    bool m_preparing = false;
    bool m_editable = false;
    bool m_edited = false;
    bool m_numbered = true;
    bool m_reveals = false;
    bool m_marksCursorRow = false;
};

} // namespace paddock
