#pragma once

#include "sandbox/layout/Repository.h"
#include "sandbox/layout/Traits.h"
#include "sandbox/snapshots/scan/Encoding.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

// The stored form of a folder: a trie of pages, so that one change in a large folder rewrites little.

namespace paddock::scan {

constexpr size_t chunkBytes = 256 << 10; // a longer file is a list of the hashes of such pieces
constexpr size_t maxObjectBytes = 1 << 20;
constexpr uint64_t largestFileBytes = uint64_t{maxObjectBytes} / sizeof(Hash) * chunkBytes;
constexpr int maxFolderDepth = 200;
constexpr std::string_view emptyPage = "L";

enum class Kind : uint8_t { File, Folder, Link, LeftOut };
enum class Reason : uint8_t { None, Named, Cache, Special, TooLarge, Unreadable, TooDeep, DataFolder };

constexpr auto cacheTagName = "CACHEDIR.TAG";
constexpr auto pythonCacheName = "__pycache__";
bool isGitName(std::string_view name);
// Of a folder that a package manager fills.
bool isDependencyName(std::string_view name);

// What few files and folders have.
struct Traits {
    // So that a page of them fits in an object.
    static constexpr size_t maxAttributeBytes = 8 << 10;

    std::string linkedTo; // the first path among a file's several
    bool hasHoles = false;
    layout::Attributes attributes;

    std::string encoded() const;
    static Traits from(std::string_view bytes);
    bool operator==(const Traits &) const = default;
};

struct Entry {
    std::string name;
    Kind kind = Kind::File;
    Reason reason = Reason::None; // why it is left out
    uint16_t mode = 0;
    uint64_t size = 0; // for a folder, how many entries beneath it are left out
    Hash hash{};
    uint64_t stamp = 0; // the scanner's digest of what stat said; never part of a page
    std::shared_ptr<const Traits> rareTraits;

    const Traits &traits() const;
    void setTraits(Traits traits);
    void takeLooksOf(const Entry &other); // its mode and traits

    bool sameAs(const Entry &other) const;
    uint64_t leftOutCount() const;
};

bool isValidName(std::string_view name);
void encodeEntry(Encoder &encoder, const Entry &entry);
Entry decodeEntry(Decoder &decoder);

// Where new objects go.
class ObjectSink {
public:
    virtual ~ObjectSink() = default;
    virtual Hash put(std::string_view bytes) = 0;
};

// Stores a file. `pieceAt` gives chunkBytes from an offset, or fewer at the end.
Entry storePieces(ObjectSink &sink, const std::function<std::string(uint64_t offset)> &pieceAt);

// The names whose keys start with the same `depth` hex digits.
struct PagePlace {
    int depth = 0;
    uint64_t prefix = 0;

    PagePlace child(int digit) const;
    int digitOf(std::string_view name) const; // of the child that holds it
    bool holds(uint64_t key) const;
    auto operator<=>(const PagePlace &) const = default;
};

// A leaf has entries, a branch has pages.
struct Page {
    static constexpr int fanOut = 16;

    bool isBranch = false;
    std::vector<Entry> entries;
    std::array<std::optional<Hash>, fanOut> children;
};

// Takes any bytes: it throws Failure unless they are a page that belongs at that place.
Page parsePage(std::string_view bytes, PagePlace place = {});

// A folder's entries in memory. It remembers its pages, and writes only those that changed.
class Listing {
public:
    using Fetch = std::function<std::string(const Hash &)>;
    // From the pages of a folder that was written before.
    static Listing read(const Hash &folder, const Fetch &fetch);

    const Entry *find(std::string_view name) const;
    void set(Entry entry);
    void remove(std::string_view name);
    std::vector<const Entry *> entries() const;
    // These two go in the order of entries().
    std::vector<uint64_t> stamps() const;
    void setStamps(const std::vector<uint64_t> &stamps);
    bool isEmpty() const { return m_slots.empty(); }

    // The entry of the folder itself, without its name and mode.
    Entry write(ObjectSink &sink);

private:
    using Key = std::pair<uint64_t, std::string_view>;
    struct Slot {
        uint64_t key;
        mutable Entry entry;
    };
    struct ByKey {
        using is_transparent = void;
        static Key keyOf(const Key &key) { return key; }
        static Key keyOf(const Slot &slot) { return {slot.key, slot.entry.name}; }
        bool operator()(const auto &left, const auto &right) const { return keyOf(left) < keyOf(right); }
    };

    void readPage(const Hash &hash, PagePlace place, const Fetch &fetch);
    void forgetPagesOf(uint64_t key);
    std::optional<Hash> writePage(PagePlace place, ObjectSink &sink);

    std::set<Slot, ByKey> m_slots;
    std::map<PagePlace, Hash> m_pages;
    uint64_t m_leftOut = 0;
};

} // namespace paddock::scan
