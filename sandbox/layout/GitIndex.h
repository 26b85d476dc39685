#pragma once

#include <optional>
#include <string>
#include <vector>

namespace paddock::layout {

// Git's index, as gitformat-index(5) describes it, in versions 2 to 4.
struct GitIndex {
    struct Entry {
        std::string path;
        std::string head; // as stored: what stat said, the object's id, and the flags

        int stage(size_t idBytes) const;
        // All but what stat said, which git rewrites whenever it looks.
        std::string meaning() const;
    };

    size_t idBytes = 0;
    std::vector<Entry> entries;
    bool isPartial = false; // split or sparse: an extension says what else it holds

    // Nothing unless the bytes are a whole index.
    static std::optional<GitIndex> parse(std::string_view bytes);
    // In version 3, without extensions, and short of the checksum that ends it.
    std::string bytes() const;
};

} // namespace paddock::layout
