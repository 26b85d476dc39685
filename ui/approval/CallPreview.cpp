#include "ui/approval/CallPreview.h"

#include "ui/code/CodeView.h"
#include "ui/diff/DiffView.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"

namespace paddock {

namespace {

// More than this does not fit beside a preview, and none of it may go unseen.
constexpr int maxOtherInputsLength = 240;

} // namespace

CallPreview::CallPreview(const event::Interrupt &interrupt)
    : m_interrupt(interrupt), m_editor(named(new CodeView, "approvalEditor", "The edited call"))
{
    setObjectName("approvalPreview");
    const QString diff = interrupt.preview.value("diff").toString();
    const CallShape shape = interrupt.shape();
    m_key = shape.kind == CallKind::Command ? shape.subject : shape.text;
    if (otherInputs().size() > maxOtherInputsLength || (!showsCommand() && diff.isEmpty()))
        m_key.clear();

    // Where an agent runs a call by itself, its diff is no less its word than its input is.
    const bool diffSaysAll = interrupt.isForHeldChanges() || (interrupt.does && shape.subject == "path");
    m_shown = (m_key.isEmpty() && !diffSaysAll) || diff.isEmpty() ? editableText() : diff;
    if (m_shown == diff) {
        auto *view = named(new DiffView, "approvalDiff", "What would change");
        view->setRevealsHiddenCharacters(true);
        view->setWrapped(true);
        view->setUnifiedDiff(diff);
        addWidget(view);
    } else {
        auto *view = named(new CodeView, "approvalInput", "What would run");
        view->setRevealsHiddenCharacters(true);
        view->setLineNumbersShown(m_shown.contains('\n'));
        view->setWrapped(true);
        view->setText(m_shown, language());
        addWidget(view);
    }
    m_editor->setLineNumbersShown(!showsCommand());
    m_editor->setWrapped(true);
    m_editor->setEditable(true);
    addWidget(m_editor);
    setFocusProxy(widget(0));
}

QString CallPreview::editableText() const
{
    return m_key.isEmpty() ? QString::fromUtf8(indentedJsonText(m_interrupt.input)).trimmed()
                           : m_interrupt.input.value(m_key).toString();
}

QString CallPreview::language() const
{
    if (m_key.isEmpty())
        return "json";
    return showsCommand() ? "bash" : m_interrupt.input.value(m_interrupt.shape().subject).toString();
}

QString CallPreview::otherInputs() const
{
    QStringList parts;
    const QString folder = m_interrupt.preview.value("folder").toString();
    if (!folder.isEmpty())
        parts.append("In " + folder);
    for (const char *key : {"request", "command"}) {
        if (const QString text = m_interrupt.preview.value(key).toString();
            !text.isEmpty() && m_key.isEmpty())
            parts.append(text);
    }
    const QJsonObject &input = m_interrupt.input;
    for (auto entry = input.begin(); entry != input.end() && showsCommand(); ++entry) {
        const bool shown = entry.key() == m_key || entry.key() == "label" ||
                           (entry.key() == "workingDirectory" && !folder.isEmpty());
        if (!shown)
            parts.append(entry.key() + ' ' + QString::fromUtf8(jsonText(entry.value())));
    }
    return parts.join("  ·  ");
}

bool CallPreview::hasHiddenCharacters() const
{
    // A file's CRLF line ends are no trick, but a command's are.
    const QString text = showsCommand() ? m_shown : QString(m_shown).replace("\r\n", "\n");
    return revealHidden(text) != text;
}

QString CallPreview::editHint() const
{
    if (m_key.isEmpty())
        return "Editing the call's input, as JSON.";
    if (showsCommand())
        return "Editing the command.";
    if (m_interrupt.shape().kind == CallKind::Patch)
        return "Editing the patch.";
    return m_interrupt.shape().kind == CallKind::Write ? "Editing the file's new content."
                                                       : "Editing the replacement text.";
}

void CallPreview::setEdit(const std::optional<QString> &text)
{
    if (text)
        m_editor->setText(*text, language());
    setCurrentIndex(text ? 1 : 0);
    setFocusProxy(currentWidget());
    updateGeometry();
}

std::optional<QString> CallPreview::edit() const
{
    return isEditing() ? std::optional(m_editor->text()) : std::nullopt;
}

bool CallPreview::isEditing() const
{
    return currentWidget() == m_editor;
}

Result<QJsonObject> CallPreview::input() const
{
    QJsonObject input = m_interrupt.input;
    if (!isEditing())
        return input;
    if (!m_key.isEmpty()) {
        input.insert(m_key, m_editor->text());
        return input;
    }
    const auto parsed = parseJson(m_editor->text().toUtf8());
    if (!parsed)
        return fail("This is not valid JSON: " + parsed.error().message + '.');
    if (!parsed->isObject())
        return fail("The input must be a JSON object, in { }.");
    return parsed->toObject();
}

int CallPreview::heightOfLines(qsizetype lines) const
{
    return static_cast<int>(lines) * (QFontMetrics(Theme::monoFont()).lineSpacing() + 1) + 16;
}

QSize CallPreview::sizeHint() const
{
    constexpr int gutterColumns = 12;
    constexpr int enoughCharacters = 10'000;
    constexpr int foldedDiffLines = 2; // its two header lines show as one, and its last is empty
    const int columns =
        std::max(20, width() / QFontMetrics(Theme::monoFont()).averageCharWidth() - gutterColumns);
    qsizetype lines = isEditing() ? 1 : qobject_cast<DiffView *>(widget(0)) ? -foldedDiffLines : 0;
    for (const QString &line : m_shown.left(enoughCharacters).split('\n'))
        lines += 1 + line.size() / columns;
    return {300, std::min(heightOfLines(lines), std::max(heightOfLines(3), window()->height() * 23 / 100))};
}

void CallPreview::resizeEvent(QResizeEvent *)
{
    updateGeometry(); // lines wrap elsewhere now
}

QSize CallPreview::minimumSizeHint() const
{
    return {100, std::min(sizeHint().height(), heightOfLines(3))};
}

} // namespace paddock
