#include "sandbox/snapshots/scan/Tree.h"

namespace paddock::scan {

namespace {

constexpr size_t leafEntries = 64;
constexpr int maxPageDepth = 16;
constexpr uint64_t leafTag = emptyPage[0];
constexpr uint64_t hasTraitsFlag = 4;
constexpr uint64_t branchTag = 'B';

// FNV-1a, then mixed so that the leading digits spread well. This is part of the stored format.
uint64_t keyOfName(std::string_view name)
{
    uint64_t key = 0xcbf29ce484222325;
    for (const char byte : name)
        key = (key ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    key = (key ^ (key >> 32)) * 0xd6e8feb86659fd93;
    return key ^ (key >> 32);
}

uint64_t prefixOf(uint64_t key, int depth)
{
    return depth == 0 ? 0 : key & (~uint64_t{0} << (64 - 4 * depth));
}

void parseBranch(Decoder &decoder, PagePlace place, Page &page)
{
    const uint64_t present = decoder.number();
    expectWellFormed(place.depth < maxPageDepth && present > 0 && present < (1 << Page::fanOut));
    page.isBranch = true;
    for (int digit = 0; digit < Page::fanOut; ++digit) {
        if (present & (1 << digit))
            page.children[digit] = decoder.hash();
    }
    expectWellFormed(decoder.rest().empty());
}

// Order and place are checked, so no name can appear twice in a folder and no page twice in a trie.
void parseLeaf(Decoder &decoder, PagePlace place, Page &page)
{
    uint64_t lastKey = 0;
    while (!decoder.rest().empty()) {
        Entry entry = decodeEntry(decoder);
        const uint64_t key = keyOfName(entry.name);
        expectWellFormed(place.holds(key));
        expectWellFormed(page.entries.empty() ||
                         std::tie(lastKey, page.entries.back().name) < std::tie(key, entry.name));
        lastKey = key;
        page.entries.push_back(std::move(entry));
    }
    expectWellFormed(place.depth == 0 || !page.entries.empty());
}

} // namespace

bool isGitName(std::string_view name)
{
    return name == ".git" || name == layout::outsideGitName;
}

bool isDependencyName(std::string_view name)
{
    return name == "node_modules" || name == ".venv";
}

std::string Traits::encoded() const
{
    Encoder encoder;
    encoder.text(linkedTo).number(hasHoles);
    for (const auto &[name, value] : attributes)
        encoder.text(name).text(value);
    return std::move(encoder.bytes);
}

Traits Traits::from(std::string_view bytes)
{
    Decoder decoder(bytes);
    Traits traits{std::string(decoder.text()), decoder.number() != 0};
    while (!decoder.rest().empty()) {
        const std::string name(decoder.text());
        expectWellFormed(layout::isOwnersAttribute(name));
        traits.attributes[name] = decoder.text();
    }
    return traits;
}

const Traits &Entry::traits() const
{
    static const Traits none;
    return rareTraits ? *rareTraits : none;
}

void Entry::setTraits(Traits traits)
{
    rareTraits = traits == Traits() ? nullptr : std::make_shared<Traits>(std::move(traits));
}

void Entry::takeLooksOf(const Entry &other)
{
    mode = other.mode;
    rareTraits = other.rareTraits;
}

bool Entry::sameAs(const Entry &other) const
{
    return kind == other.kind && reason == other.reason && mode == other.mode && size == other.size &&
           hash == other.hash && traits() == other.traits();
}

uint64_t Entry::leftOutCount() const
{
    return kind == Kind::Folder ? size : uint64_t{kind == Kind::LeftOut};
}

bool isValidName(std::string_view name)
{
    constexpr size_t longestName = 1024;
    return !name.empty() && name.size() <= longestName && name != "." && name != ".." &&
           name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

void encodeEntry(Encoder &encoder, const Entry &entry)
{
    encoder.text(entry.name)
        .number(static_cast<uint64_t>(entry.kind) | (entry.rareTraits ? hasTraitsFlag : 0));
    if (entry.kind == Kind::LeftOut)
        encoder.number(static_cast<uint64_t>(entry.reason));
    else
        encoder.number(entry.mode).number(entry.size).hash(entry.hash);
    if (entry.rareTraits)
        encoder.text(entry.traits().encoded());
}

Entry decodeEntry(Decoder &decoder)
{
    Entry entry{std::string(decoder.text())};
    const uint64_t flagged = decoder.number();
    const uint64_t kind = flagged & ~hasTraitsFlag;
    const uint64_t modeOrReason = decoder.number();
    expectWellFormed(isValidName(entry.name) && kind <= static_cast<uint64_t>(Kind::LeftOut));
    entry.kind = static_cast<Kind>(kind);
    if (entry.kind == Kind::LeftOut) {
        expectWellFormed(modeOrReason <= static_cast<uint64_t>(Reason::DataFolder));
        entry.reason = static_cast<Reason>(modeOrReason);
        return entry;
    }
    entry.mode = static_cast<uint16_t>(modeOrReason);
    entry.size = decoder.number();
    entry.hash = decoder.hash();
    if (flagged & hasTraitsFlag)
        entry.setTraits(Traits::from(decoder.text()));
    expectWellFormed(modeOrReason <= 07777 &&
                     entry.size <= (entry.kind == Kind::Link ? chunkBytes : largestFileBytes));
    return entry;
}

Entry storePieces(ObjectSink &sink, const std::function<std::string(uint64_t offset)> &pieceAt)
{
    Entry entry;
    Encoder list;
    for (bool more = true; more;) {
        const std::string piece = pieceAt(entry.size);
        if (piece.empty() && entry.size > 0)
            break;
        entry.hash = sink.put(piece);
        entry.size += piece.size();
        list.hash(entry.hash);
        more = piece.size() == chunkBytes;
    }
    if (entry.size > chunkBytes)
        entry.hash = sink.put(list.bytes);
    return entry;
}

PagePlace PagePlace::child(int digit) const
{
    return {depth + 1, prefix | static_cast<uint64_t>(digit) << (60 - 4 * depth)};
}

int PagePlace::digitOf(std::string_view name) const
{
    return static_cast<int>(keyOfName(name) >> (60 - 4 * depth)) & (Page::fanOut - 1);
}

bool PagePlace::holds(uint64_t key) const
{
    return prefixOf(key, depth) == prefix;
}

Page parsePage(std::string_view bytes, PagePlace place)
{
    Decoder decoder(bytes);
    const uint64_t tag = decoder.number();
    expectWellFormed(tag == leafTag || tag == branchTag);
    Page page;
    if (tag == branchTag)
        parseBranch(decoder, place, page);
    else
        parseLeaf(decoder, place, page);
    return page;
}

Listing Listing::read(const Hash &folder, const Fetch &fetch)
{
    Listing listing;
    listing.readPage(folder, {}, fetch);
    return listing;
}

void Listing::readPage(const Hash &hash, PagePlace place, const Fetch &fetch)
{
    Page page = parsePage(fetch(hash), place);
    for (Entry &entry : page.entries) {
        m_leftOut += entry.leftOutCount();
        const uint64_t key = keyOfName(entry.name);
        m_slots.insert(m_slots.end(), {key, std::move(entry)});
    }
    for (int digit = 0; digit < Page::fanOut; ++digit) {
        if (page.children[digit])
            readPage(*page.children[digit], place.child(digit), fetch);
    }
    m_pages[place] = hash;
}

std::vector<uint64_t> Listing::stamps() const
{
    std::vector<uint64_t> stamps;
    stamps.reserve(m_slots.size());
    for (const Slot &slot : m_slots)
        stamps.push_back(slot.entry.stamp);
    return stamps;
}

void Listing::setStamps(const std::vector<uint64_t> &stamps)
{
    expectWellFormed(stamps.size() == m_slots.size());
    auto stamp = stamps.begin();
    for (const Slot &slot : m_slots)
        slot.entry.stamp = *stamp++;
}

const Entry *Listing::find(std::string_view name) const
{
    const auto slot = m_slots.find(Key{keyOfName(name), name});
    return slot == m_slots.end() ? nullptr : &slot->entry;
}

void Listing::set(Entry entry)
{
    const uint64_t key = keyOfName(entry.name);
    const auto slot = m_slots.find(Key{key, entry.name});
    if (slot == m_slots.end() || !slot->entry.sameAs(entry))
        forgetPagesOf(key);
    m_leftOut += entry.leftOutCount();
    if (slot == m_slots.end()) {
        m_slots.insert({key, std::move(entry)});
    } else {
        m_leftOut -= slot->entry.leftOutCount();
        slot->entry = std::move(entry);
    }
}

void Listing::remove(std::string_view name)
{
    const auto slot = m_slots.find(Key{keyOfName(name), name});
    if (slot == m_slots.end())
        return;
    m_leftOut -= slot->entry.leftOutCount();
    forgetPagesOf(slot->key);
    m_slots.erase(slot);
}

std::vector<const Entry *> Listing::entries() const
{
    std::vector<const Entry *> entries;
    entries.reserve(m_slots.size());
    for (const Slot &slot : m_slots)
        entries.push_back(&slot.entry);
    return entries;
}

Entry Listing::write(ObjectSink &sink)
{
    return {.kind = Kind::Folder, .size = m_leftOut, .hash = *writePage({}, sink)};
}

void Listing::forgetPagesOf(uint64_t key)
{
    for (int depth = 0; depth <= maxPageDepth && !m_pages.empty(); ++depth)
        m_pages.erase({depth, prefixOf(key, depth)});
}

std::optional<Hash> Listing::writePage(PagePlace place, ObjectSink &sink)
{
    if (const auto known = m_pages.find(place); known != m_pages.end())
        return known->second;

    Encoder page;
    page.number(leafTag);
    size_t count = 0;
    for (auto slot = m_slots.lower_bound(Key{place.prefix, {}});
         slot != m_slots.end() && place.holds(slot->key); ++slot) {
        if (++count > leafEntries && place.depth < maxPageDepth)
            break;
        encodeEntry(page, slot->entry);
    }
    if (count == 0 && place.depth > 0)
        return std::nullopt;
    if (count > leafEntries && place.depth < maxPageDepth) {
        Encoder hashes;
        uint64_t present = 0;
        for (int digit = 0; digit < Page::fanOut; ++digit) {
            if (const auto child = writePage(place.child(digit), sink)) {
                present |= 1 << digit;
                hashes.hash(*child);
            }
        }
        page.bytes = Encoder().number(branchTag).number(present).bytes + hashes.bytes;
    }
    return m_pages[place] = sink.put(page.bytes);
}

} // namespace paddock::scan
