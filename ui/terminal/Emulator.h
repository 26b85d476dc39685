#pragma once

#include "sandbox/client/Process.h"
#include "ui/terminal/EscapeFilter.h"
#include "ui/terminal/Grid.h"

#include <array>

class QKeyEvent;
struct VTerm;

namespace paddock {

// Bytes in, cells out. libvterm interprets them; the cells are kept here, where scrolling copies none and
// a row knows whether it wrapped and which stream wrote it.
class Emulator : public Grid {
public:
    enum class Kind { Log, Terminal };

    static constexpr size_t maxLogRows = 300'000;
    static constexpr size_t maxTerminalRows = 20'000;

    Emulator(Kind kind, TerminalSize size);
    ~Emulator();
    Q_DISABLE_COPY_MOVE(Emulator)

    void write(OutputStream stream, QByteArrayView bytes);
    void resize(TerminalSize size);
    TerminalSize size() const { return m_size; }

    // A log ends with its last row of text, a terminal with its screen.
    qint64 shownEndRow() const;
    std::optional<GridPlace> cursor() const;
    bool showsAlternateScreen() const { return m_mainScreen.has_value(); }

    void press(const QKeyEvent &key);
    void paste(QString text);
    // What keys, pastes and the program's queries have given it to read.
    QByteArray takeInput() { return std::exchange(m_input, {}); }

private:
    struct Callbacks;

    void interpret(QByteArrayView bytes);
    GridPlace screenCursor() const;
    std::deque<Row>::iterator screenRow(int row);
    void put(const char32_t *characters, int width, int row, int column);
    void erase(int row, int beginColumn, int endColumn);
    void scrollRows(int begin, int end, int upwards);
    void scrollCells(int row, int column, int leftwards);
    void showAlternateScreen(bool alternate);

    Kind m_kind;
    TerminalSize m_size;
    VTerm *m_terminal;
    std::array<EscapeFilter, 2> m_filters; // by stream
    CellStyle m_pen;
    bool m_writesError = false;
    bool m_cursorVisible = true;
    bool m_atRightEdge = false;
    std::optional<std::vector<Row>> m_mainScreen; // while the alternate one shows
    QByteArray m_input;
};

} // namespace paddock
