#pragma once

#include "sandbox/guest/Loop.h"
#include "sandbox/protocol/Guarding.h"

#include <atomic>
#include <condition_variable>

namespace paddock::guest {

// The guest's end of the talk with the warden, which Paddock passes on. The loop hands it what arrives, and
// one other thread at a time asks.
class WardenLine {
public:
    explicit WardenLine(std::string home) : m_home(std::move(home)) {}

    void receiveAnswer(const wire::Frame &frame);
    void receiveBriefing(wire::Briefing briefing);
    // The warden has looked at the repositories that were touched, and must be told of each anew.
    void receiveSettled() { m_settled = true; }

    // Nothing when there is no warden to answer.
    template <typename Question>
    std::optional<typename Question::Reply> ask(const Question &question)
    {
        return wire::decode<typename Question::Reply>(exchange(Question::type, wire::encode(question)));
    }
    void touch(const std::string &gitFolder, const std::string &part = {})
    {
        receiveBriefing(ask(wire::Touch{gitFolder, part, m_serial}).value_or(wire::Briefing()));
    }

    std::optional<wire::Briefing> takeNews();
    bool takeSettled() { return m_settled.exchange(false); }

private:
    std::string exchange(wire::Type type, const std::string &question);
    void writeGitFiles(const std::vector<wire::NamedFile> &files) const;

    const std::string m_home;
    std::mutex m_mutex;
    std::condition_variable m_answered;
    std::optional<std::string> m_answer;
    std::optional<wire::Briefing> m_news;
    std::atomic<uint64_t> m_serial = 0;
    std::atomic<bool> m_settled = false;
};

} // namespace paddock::guest
