#pragma once

#include "sandbox/guest/pod/Stamp.h"

namespace paddock::guest::mirror {

// Makes the other side's changes. It writes as any command would, so at home the gate judges each.
class Receiver {
public:
    Receiver(Stamps &known, bool isHome) : m_known(known), m_isHome(isHome) {}

    void take(std::string_view batch);
    // Ends a set of changes, and says which did not come out as they were sent.
    std::string takeNotes();

private:
    void note(const std::string &text);
    void move(const std::string &from, const std::string &to);
    bool isOutOfReach(const std::string &path) const;
    bool hasOwnChange(const std::string &path) const;
    bool setAside(const Item &item);
    bool removeName(const std::string &path, const Stamp &present) const;
    void begin(const Item &item);
    void finish(const Item &item);

    Stamps &m_known;
    bool m_isHome;
    Descriptor m_file;
    bool m_keepsOwn = false;
    int m_error = 0;
    Strings m_unmoved; // both ends of the moves that failed
    Strings m_notes;
};

} // namespace paddock::guest::mirror
