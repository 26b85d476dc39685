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
    // Exactly what was set, except where it was edited.
    QString text() const;

    void setEditable(bool editable);
    void setLineNumbersShown(bool shown);
    void setFirstLine(int number);                       // for a text that is a later part of a file
    void setPath(const QString &path) { m_path = path; } // of the file that its lines are of
    // A few words in the gutter for each line of the file, from the first.
    void setAnnotations(const QStringList &annotations);
    void setWrapped(bool wrapped);
    // While read-only, shows invisible and direction-changing characters as ⟨U+202E⟩.
    void setRevealsHiddenCharacters(bool reveals);

    void goToLine(int line); // from 1
    int currentLine() const;
    void askForLine();

signals:
    void edited();

protected:
    Excerpt linesOfRows(int first, int last) const override;
    QString gutterText(int row) const override;
    QColor rowBackground(int row) const override;
    Formats rowFormats(int row) const override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    enum class Change { Other, Newer, Longer };

    void reload(const QString &text, Change change);
    void present(const TextRows &rows, Change change);
    void highlight(const QStringList &rows);
    QStringList editedLines() const;
    void noteEdit();
    void fitGutter();
    int digits() const;
    int lineOfRow(int row) const;

    QString m_text;
    QString m_language;
    QString m_path;
    QStringList m_annotations;
    QList<LineSpans> m_spans;
    Latest m_work;
    QTimer m_rehighlight;
    int m_firstLine = 1;
    int m_wantedLine = 0;
    bool m_preparing = false;
    bool m_editable = false;
    bool m_edited = false;
    bool m_numbered = true;
    bool m_reveals = false;
    bool m_marksCursorRow = false;
};

} // namespace paddock
