#pragma once

#include "sandbox/guest/pod/Stamp.h"

#include <deque>

namespace paddock::guest::mirror {

// Finds how the current folder differs from what the other side is known to have.
class Sender {
public:
    Sender(Stamps &known, bool isHome) : m_known(known), m_isHome(isHome) {}

    void listChanges();
    std::string nextBatch();

private:
    struct Change {
        std::string path;
        Stamp stamp;
        std::string movedFrom;
    };

    Stamps look() const;
    void walk(const std::string &prefix, Stamps &present) const;
    void keepAsKnown(const std::string &prefix, Stamps &present) const;
    void listMoves(const Stamps &present);
    std::optional<Item> read(const Change &change, size_t room);

    Stamps &m_known;
    bool m_isHome;
    std::deque<Change> m_queue;
    Descriptor m_file;
    int64_t m_offset = 0;
};

} // namespace paddock::guest::mirror
