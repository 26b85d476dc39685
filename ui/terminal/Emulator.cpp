#include "ui/terminal/Emulator.h"

#include <QKeyEvent>
#include <QRegularExpression>
#include <vterm.h>

namespace paddock {

namespace {

constexpr int maxScreenRows = 2000;

unsigned packedColor(const VTermColor &color)
{
    if (color.type & VTERM_COLOR_DEFAULT_MASK)
        return 0;
    if (VTERM_COLOR_IS_INDEXED(&color))
        return 1 + color.indexed.idx;
    return CellStyle::rgbFlag | (color.rgb.red >> 4) << 8 | (color.rgb.green >> 4) << 4 | color.rgb.blue >> 4;
}

VTermKey specialKey(int key)
{
    static const QHash<int, VTermKey> keys{{Qt::Key_Return, VTERM_KEY_ENTER},
                                           {Qt::Key_Enter, VTERM_KEY_ENTER},
                                           {Qt::Key_Tab, VTERM_KEY_TAB},
                                           {Qt::Key_Backtab, VTERM_KEY_TAB},
                                           {Qt::Key_Backspace, VTERM_KEY_BACKSPACE},
                                           {Qt::Key_Escape, VTERM_KEY_ESCAPE},
                                           {Qt::Key_Up, VTERM_KEY_UP},
                                           {Qt::Key_Down, VTERM_KEY_DOWN},
                                           {Qt::Key_Left, VTERM_KEY_LEFT},
                                           {Qt::Key_Right, VTERM_KEY_RIGHT},
                                           {Qt::Key_Insert, VTERM_KEY_INS},
                                           {Qt::Key_Delete, VTERM_KEY_DEL},
                                           {Qt::Key_Home, VTERM_KEY_HOME},
                                           {Qt::Key_End, VTERM_KEY_END},
                                           {Qt::Key_PageUp, VTERM_KEY_PAGEUP},
                                           {Qt::Key_PageDown, VTERM_KEY_PAGEDOWN}};
    if (key >= Qt::Key_F1 && key <= Qt::Key_F12)
        return VTermKey(VTERM_KEY_FUNCTION(key - Qt::Key_F1 + 1));
    return keys.value(key, VTERM_KEY_NONE);
}

} // namespace

struct Emulator::Callbacks {
    static Emulator &of(void *user) { return *static_cast<Emulator *>(user); }

    static int putGlyph(VTermGlyphInfo *glyph, VTermPos at, void *user)
    {
        of(user).put(reinterpret_cast<const char32_t *>(glyph->chars), glyph->width, at.row, at.col);
        return 1;
    }

    static int moveCursor(VTermPos to, VTermPos, int, void *user)
    {
        of(user).m_atRightEdge &= to.col > 0;
        return 1;
    }

    // The filter lets no side margins through, so a rectangle always reaches the right edge.
    static int scroll(VTermRect area, int upwards, int leftwards, void *user)
    {
        if (upwards)
            of(user).scrollRows(area.start_row, area.end_row, upwards);
        for (int row = area.start_row; leftwards && row < area.end_row; ++row)
            of(user).scrollCells(row, area.start_col, leftwards);
        return 1;
    }

    static int erase(VTermRect area, int, void *user)
    {
        for (int row = area.start_row; row < area.end_row; ++row)
            of(user).erase(row, area.start_col, area.end_col);
        return 1;
    }

    static int setPen(VTermAttr attribute, VTermValue *value, void *user)
    {
        CellStyle &pen = of(user).m_pen;
        if (attribute == VTERM_ATTR_FOREGROUND)
            pen.foreground = packedColor(value->color);
        else if (attribute == VTERM_ATTR_BACKGROUND)
            pen.background = packedColor(value->color);
        else if (attribute == VTERM_ATTR_BOLD)
            pen.bold = value->boolean;
        else if (attribute == VTERM_ATTR_ITALIC)
            pen.italic = value->boolean;
        else if (attribute == VTERM_ATTR_UNDERLINE)
            pen.underline = value->number;
        else if (attribute == VTERM_ATTR_STRIKE)
            pen.strike = value->boolean;
        else if (attribute == VTERM_ATTR_REVERSE)
            pen.reverse = value->boolean;
        return 1;
    }

    static int setProperty(VTermProp property, VTermValue *value, void *user)
    {
        if (property == VTERM_PROP_CURSORVISIBLE)
            of(user).m_cursorVisible = value->boolean;
        else if (property == VTERM_PROP_ALTSCREEN)
            of(user).showAlternateScreen(value->boolean);
        return 1;
    }

    static void output(const char *bytes, size_t length, void *user)
    {
        if (of(user).m_kind == Kind::Terminal)
            of(user).m_input.append(bytes, length);
    }
};

Emulator::Emulator(Kind kind, TerminalSize size)
    : m_kind(kind),
      m_size(size),
      m_terminal(vterm_new(maxScreenRows, size.columns)),
      m_filters{EscapeFilter(kind == Kind::Log), EscapeFilter(kind == Kind::Log)}
{
    static const VTermStateCallbacks callbacks{.putglyph = Callbacks::putGlyph,
                                               .movecursor = Callbacks::moveCursor,
                                               .scrollrect = Callbacks::scroll,
                                               .erase = Callbacks::erase,
                                               .setpenattr = Callbacks::setPen,
                                               .settermprop = Callbacks::setProperty};
    m_size.rows = std::min(size.rows, maxScreenRows);
    m_rows.resize(m_size.rows);
    vterm_set_utf8(m_terminal, 1);
    vterm_output_set_callback(m_terminal, Callbacks::output, this);
    VTermState *state = vterm_obtain_state(m_terminal);
    // It starts at its highest, since libvterm 0.3 never grows its table of rows and writes past the end.
    vterm_set_size(m_terminal, m_size.rows, m_size.columns);
    vterm_state_set_callbacks(state, &callbacks, this);
    vterm_state_reset(state, 1);
    if (kind == Kind::Log)
        interpret("\x1b[20h"); // no terminal driver has put a return before each line feed
}

Emulator::~Emulator()
{
    vterm_free(m_terminal);
}

void Emulator::write(OutputStream stream, QByteArrayView bytes)
{
    constexpr qsizetype pieceSize = 4096; // libvterm decodes a piece on the stack
    m_writesError = stream == OutputStream::Err;
    for (qsizetype at = 0; at < bytes.size(); at += pieceSize)
        interpret(
            m_filters.at(size_t(stream)).pass(bytes.sliced(at, std::min(pieceSize, bytes.size() - at))));
}

void Emulator::interpret(QByteArrayView bytes)
{
    vterm_input_write(m_terminal, bytes.data(), bytes.size());
}

void Emulator::resize(TerminalSize size)
{
    size.rows = std::min(size.rows, maxScreenRows);
    const GridPlace cursor = screenCursor();
    // A lower screen loses the rows under the cursor first; the rest go into the scrollback.
    const int lost = std::max(0, m_size.rows - size.rows);
    const int below = std::min<int>(lost, m_size.rows - 1 - cursor.row);
    const int above = lost - below;
    if (showsAlternateScreen())
        m_rows.erase(screenRow(0), screenRow(0) + above);
    m_rows.resize(m_rows.size() - below + std::max(0, size.rows - m_size.rows));
    interpret(QString("\x1b[r\x1b[%1;%2H")
                  .arg(cursor.row - above + 1)
                  .arg(std::min(cursor.column + 1, size.columns))
                  .toLatin1());
    m_size = size;
    vterm_set_size(m_terminal, size.rows, size.columns);
}

qint64 Emulator::shownEndRow() const
{
    qint64 end = endRow();
    while (m_kind == Kind::Log && end > endRow() - m_size.rows && row(end - 1).cells.empty())
        --end;
    return end;
}

GridPlace Emulator::screenCursor() const
{
    VTermPos at{};
    vterm_state_get_cursorpos(vterm_obtain_state(m_terminal), &at);
    return {at.row, at.col};
}

std::optional<GridPlace> Emulator::cursor() const
{
    if (m_kind == Kind::Log || !m_cursorVisible)
        return std::nullopt;
    const GridPlace at = screenCursor();
    return GridPlace{endRow() - m_size.rows + at.row, at.column};
}

std::deque<Row>::iterator Emulator::screenRow(int row)
{
    return m_rows.end() - (m_size.rows - std::clamp(row, 0, m_size.rows - 1));
}

void Emulator::put(const char32_t *characters, int width, int row, int column)
{
    if (width < 1 || column < 0)
        return;
    if (column == 0 && m_atRightEdge && row > 0)
        screenRow(row - 1)->wraps = true;
    m_atRightEdge = column + width >= m_size.columns - 1;

    Row &target = *screenRow(row);
    target.isError |= m_writesError;
    if (int(target.cells.size()) < column + width)
        target.cells.resize(column + width);
    target.cells[column] = {glyphOf(characters), m_pen};
    if (width > 1)
        target.cells[column + 1] = {Cell::wideTail, m_pen};
}

void Emulator::erase(int row, int beginColumn, int endColumn)
{
    Row &target = *screenRow(row);
    const size_t begin = std::clamp(beginColumn, 0, m_size.columns);
    const size_t end = std::clamp<int>(endColumn, begin, m_size.columns);
    if (int(end) == m_size.columns) {
        target.wraps = false;
        target.isError &= begin > 0;
        target.cells.resize(std::min(begin, target.cells.size()));
    }
    if (m_pen.background)
        target.cells.resize(std::max(end, target.cells.size()));
    for (size_t column = begin; column < std::min(end, target.cells.size()); ++column)
        target.cells[column] = {' ', {.background = m_pen.background}};
}

void Emulator::scrollRows(int begin, int end, int upwards)
{
    if (begin >= end)
        return;
    const int count = std::min(std::abs(upwards), end - begin);
    for (int step = 0; step < count; ++step) {
        if (upwards < 0) {
            std::rotate(screenRow(begin), screenRow(end - 1), screenRow(end - 1) + 1);
            *screenRow(begin) = {};
        } else if (begin == 0 && !showsAlternateScreen()) {
            screenRow(0)->cells.shrink_to_fit();
            m_rows.emplace(screenRow(end - 1) + 1);
        } else {
            std::rotate(screenRow(begin), screenRow(begin) + 1, screenRow(end - 1) + 1);
            *screenRow(end - 1) = {};
        }
    }
    dropRowsOver(m_kind == Kind::Log ? maxLogRows : maxTerminalRows);
}

void Emulator::scrollCells(int row, int column, int leftwards)
{
    std::vector<Cell> &cells = screenRow(row)->cells;
    const int following = int(cells.size()) - column;
    if (following <= 0 || column < 0)
        return;
    if (leftwards > 0)
        cells.erase(cells.begin() + column, cells.begin() + column + std::min(leftwards, following));
    else
        cells.insert(cells.begin() + column, std::min(-leftwards, m_size.columns), Cell());
    cells.resize(std::min<size_t>(cells.size(), m_size.columns));
}

void Emulator::showAlternateScreen(bool alternate)
{
    if (alternate == showsAlternateScreen())
        return;
    std::vector<Row> screen = m_mainScreen.value_or(std::vector<Row>());
    m_mainScreen.reset();
    if (alternate)
        m_mainScreen.emplace(screenRow(0), m_rows.end());
    // The size may have changed since the screen was put aside.
    while (int(screen.size()) > m_size.rows && screen.back().cells.empty())
        screen.pop_back();
    screen.resize(std::max<size_t>(screen.size(), m_size.rows));
    m_rows.erase(screenRow(0), m_rows.end());
    m_rows.insert(m_rows.end(), screen.begin(), screen.end());
}

void Emulator::press(const QKeyEvent &key)
{
    const Qt::KeyboardModifiers held = key.modifiers();
    const bool alt = held & Qt::AltModifier;
    const bool control = held & Qt::ControlModifier;
    if (const VTermKey special = specialKey(key.key()); special != VTERM_KEY_NONE) {
        // With these held, libvterm sends Enter and Backspace in a form that shells do not know.
        const bool plain = special == VTERM_KEY_ENTER || special == VTERM_KEY_BACKSPACE;
        const int modifiers = (alt ? VTERM_MOD_ALT : 0) | (control && !plain ? VTERM_MOD_CTRL : 0) |
                              (held & Qt::ShiftModifier && !plain ? VTERM_MOD_SHIFT : 0);
        vterm_keyboard_key(m_terminal, special, VTermModifier(modifiers));
    } else if (control &&
               (key.key() == Qt::Key_Space || (key.key() >= Qt::Key_At && key.key() <= Qt::Key_Underscore))) {
        m_input += (alt ? QByteArray("\x1b") : QByteArray()) + char(key.key() & 0x1f);
    } else if (!key.text().isEmpty()) {
        m_input += (alt ? QByteArray("\x1b") : QByteArray()) + key.text().toUtf8();
    }
}

void Emulator::paste(QString text)
{
    // An escape could end the paste early, and what follows would then run as typed.
    static const QRegularExpression controls(R"([\x00-\x08\x0b-\x1f\x7f-\x9f])");
    vterm_keyboard_start_paste(m_terminal);
    m_input += text.remove(controls).replace('\n', '\r').toUtf8();
    vterm_keyboard_end_paste(m_terminal);
}

} // namespace paddock
