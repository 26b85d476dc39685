#pragma once

#include "core/text/secrets/Sightings.h"

#include <vector>

namespace paddock::secrets {

struct Needle {
    QByteArray text;
    qsizetype kept = 0;      // its beginning stays: the name before a value that could be any word
    bool endsWord = false;   // no letter or digit may follow
    qsizetype pieceSize = 0; // any random-looking part of this size is blanked too, as in a cut line

    QByteArray value() const { return text.sliced(kept); }
};

// Finds any number of texts in one pass. It never changes, so any thread may use it.
class Needles {
public:
    static constexpr qsizetype shortest = 4;

    explicit Needles(std::vector<Needle> needles);
    Q_DISABLE_COPY_MOVE(Needles)

    void find(QByteArrayView bytes, Sightings &seen) const;

private:
    struct Entry {
        std::string_view text;
        const Needle *needle = nullptr; // null for a piece
        int shorter = -1;               // the longest entry that this one begins with
    };

    // A Bloom filter of the entries' first bytes, which rules out nearly every position.
    struct Filter {
        std::vector<quint64> words;

        void add(quint64 start);
        bool mayHold(quint64 start) const;
    };

    qsizetype nextCandidate(std::string_view text, qsizetype at) const;
    qsizetype matchAt(std::string_view text, qsizetype at, Sightings &seen) const;

    std::vector<Needle> m_needles;
    std::vector<Entry> m_entries; // sorted
    Filter m_byEight;
    Filter m_byFour; // of entries shorter than eight bytes
};

} // namespace paddock::secrets
