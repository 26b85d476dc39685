#include "core/text/secrets/Screen.h"

#include "core/text/secrets/Findings.h"
#include "sandbox/drivers/WireText.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/layout/PathPatterns.h"

#include <map>

namespace paddock::secrets {

using layout::SecretFile;
using layout::secretFileAt;

namespace {

// Bounds the memory that a workspace, or a guest, can make this take.
constexpr qsizetype maxNeedleBytes = 8 << 20;
constexpr qsizetype maxBytesInPieces = 512 << 10;
constexpr size_t maxFiles = 20'000;

struct KnownFile {
    QSet<size_t> versions;
    bool isExample = false;
    QHash<QByteArray, Finding> values;
    QHash<QByteArray, Finding> lines; // while it was unreadable
};

void addTo(QHash<QByteArray, Finding> &known, const QList<Finding> &findings)
{
    for (const Finding &finding : findings) {
        std::vector<Needle> &needles = known[finding.value].needles;
        for (const Needle &needle : finding.needles) {
            if (std::ranges::find(needles, needle.text, &Needle::text) == needles.end())
                needles.push_back(needle);
        }
    }
}

class NeedleList {
public:
    void add(const QHash<QByteArray, Finding> &findings, const QSet<QByteArray> &exempt = {})
    {
        for (const auto &[value, finding] : findings.asKeyValueRange()) {
            if (exempt.contains(value) || m_bytes > maxNeedleBytes)
                continue;
            for (const Needle &needle : finding.needles) {
                m_needles.push_back(needle);
                m_bytes += needle.text.size();
                if (m_bytes > maxBytesInPieces)
                    m_needles.back().pieceSize = 0;
            }
        }
    }

    std::shared_ptr<const Needles> take()
    {
        return m_needles.empty() ? nullptr : std::make_shared<Needles>(std::move(m_needles));
    }

private:
    std::vector<Needle> m_needles;
    qsizetype m_bytes = 0;
};

} // namespace

struct Screen::State {
    Rules rules;
    layout::PathPatterns unreadable;
    layout::PathPatterns revealed;
    std::map<std::string, KnownFile> files;

    std::shared_ptr<const Needles> needles;
    QSet<QByteArray> shown;

    std::string absolute(const std::string &path) const
    {
        return path.starts_with('/') ? path : layout::joined(rules.workspace.toStdString(), path);
    }
    bool denies(const std::string &path) const
    {
        return !unreadable.isEmpty() && unreadable.covers(absolute(path));
    }
    // A rule for a folder above it does not count.
    bool reveals(const std::string &path) const
    {
        return !revealed.isEmpty() && revealed.covers(absolute(path), layout::parentOf(absolute(path)));
    }

    // An unreadable file outweighs a revealed one with the same value, and that any other. An example
    // exempts nothing that another file has, or `cp .env .env.example` would reveal it all.
    void weigh()
    {
        QSet<QByteArray> exempt;
        shown.clear();
        for (const auto &[path, file] : files) {
            if (!denies(path) && (file.isExample || reveals(path)))
                (reveals(path) ? exempt : shown) += QSet(file.values.keyBegin(), file.values.keyEnd());
        }
        shown += exempt;
        NeedleList list;
        for (const auto &[path, file] : files) {
            if (denies(path))
                list.add(file.values);
            else if (!file.isExample)
                list.add(file.values, exempt);
        }
        for (const auto &[path, file] : files) {
            if (denies(path))
                list.add(file.lines);
        }
        needles = list.take();
    }
};

Screen::Screen() : m_state(std::make_shared<State>()) {}

const Screen::Rules &Screen::rules() const
{
    return m_state->rules;
}

Screen Screen::withRules(const Rules &rules) const
{
    const auto state =
        std::make_shared<State>(State{rules, layout::PathPatterns(toWire(rules.unreadable)),
                                      layout::PathPatterns(toWire(rules.revealed)), m_state->files});
    for (auto &[path, file] : state->files)
        file.versions.clear(); // a file that is unreadable now has more to tell
    state->weigh();
    Screen screen = *this;
    screen.m_state = state;
    return screen;
}

Screen Screen::withFiles(const wire::Collect::Reply &files) const
{
    if (std::ranges::all_of(files, [this](const auto &file) { return knows(file); }))
        return *this;
    const auto state = std::make_shared<State>(*m_state);
    for (const wire::Collect::File &file : files) {
        const bool isNew = !state->files.contains(file.path);
        if (knows(file) || (isNew && state->files.size() >= maxFiles))
            continue;
        KnownFile &known = state->files[file.path];
        known.versions.insert(std::hash<std::string>()(file.bytes));
        // Once secret, it stays so.
        if (isNew)
            known.isExample = file.tracked && secretFileAt(file.path) == SecretFile::Example;
        const QByteArray bytes = QByteArray::fromStdString(file.bytes);
        addTo(known.values, secretsIn(secretFileAt(file.path), bytes));
        if (isUnreadable(file.path) && isOfInterest(file.path)) {
            addTo(known.values, secretsIn(SecretFile::Settings, bytes));
            addTo(known.lines, linesOf(bytes));
        }
    }
    state->weigh();
    Screen screen = *this;
    screen.m_state = state;
    return screen;
}

Screen Screen::withGiven(Secrets given) const
{
    Screen screen = *this;
    screen.m_given = std::move(given);
    return screen;
}

Screen Screen::revealingAll() const
{
    Screen screen = withRules({rules().workspace, rules().unreadable, {"/**"}}).withGiven({});
    screen.m_findsShapes = false;
    return screen;
}

bool Screen::knows(const wire::Collect::File &file) const
{
    const auto known = m_state->files.find(file.path);
    return known != m_state->files.end() &&
           known->second.versions.contains(std::hash<std::string>()(file.bytes));
}

Secrets Screen::secrets() const
{
    Secrets all = m_given;
    if (m_state->needles)
        all.add(m_state->needles);
    if (m_findsShapes)
        all.addShapes(m_state->shown);
    return all;
}

bool Screen::hasValues() const
{
    return m_state->needles != nullptr;
}

bool Screen::isUnreadable(const std::string &path) const
{
    return m_state->denies(path);
}

bool Screen::isRevealed(const std::string &path) const
{
    return m_state->reveals(path);
}

bool Screen::isOfInterest(const std::string &path) const
{
    return secretFileAt(path) != SecretFile::None || (isUnreadable(path) && !layout::isGenerated(path));
}

bool Screen::holdsSecrets(const std::string &path) const
{
    const auto known = m_state->files.find(path);
    const bool isExample = known != m_state->files.end() && known->second.isExample;
    return secretFileAt(path) != SecretFile::None && !isExample && !isRevealed(path);
}

} // namespace paddock::secrets
