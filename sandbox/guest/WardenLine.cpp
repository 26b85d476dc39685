#include "sandbox/guest/WardenLine.h"

#include "sandbox/guard/Content.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace paddock::guest {

std::string WardenLine::exchange(wire::Type type, const std::string &question)
{
    send(type, wire::guestIdBit, question);
    std::unique_lock lock(m_mutex);
    m_answered.wait(lock, [this] { return m_answer.has_value(); });
    return *std::exchange(m_answer, {});
}

void WardenLine::receiveAnswer(const wire::Frame &frame)
{
    const std::lock_guard lock(m_mutex);
    m_answer = frame.type == wire::Type::Reply ? frame.payload : "";
    m_answered.notify_one();
}

void WardenLine::receiveBriefing(wire::Briefing briefing)
{
    const std::lock_guard lock(m_mutex);
    if (briefing.serial <= m_serial)
        return;
    m_serial = briefing.serial;
    writeGitFiles(briefing.gitFiles);
    m_news = std::move(briefing);
}

std::optional<wire::Briefing> WardenLine::takeNews()
{
    const std::lock_guard lock(m_mutex);
    return std::exchange(m_news, {});
}

// Commands can write to the home too, so no symlink in it is followed.
void WardenLine::writeGitFiles(const std::vector<wire::NamedFile> &files) const
{
    const auto put = [](const Descriptor &folder, const std::string &name, const std::string &bytes) {
        const wire::Content content{wire::Content::Kind::File, 0644, bytes};
        if (guard::contentAt(*folder, name) != content)
            guard::place(*folder, name, content);
    };
    const Descriptor home(open(m_home.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    mkdirat(*home, wire::gitFilesFolder, 0700);
    const Descriptor folder = openBeneath(home, wire::gitFilesFolder, O_PATH | O_DIRECTORY);
    for (const auto &[name, bytes] : files)
        put(folder, name, bytes);

    const std::string include = std::string("[include]\n\tpath = ") + wire::gitFilesFolder + "/config\n";
    const wire::Content own = guard::contentAt(*home, ".gitconfig").value_or(wire::Content());
    if (own.kind != wire::Content::Kind::Link && own.bytes.find(include) == std::string::npos)
        put(home, ".gitconfig",
            own.bytes + (own.bytes.empty() || own.bytes.ends_with('\n') ? "" : "\n") + include);
}

} // namespace paddock::guest
