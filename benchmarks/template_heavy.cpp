// Uses the standard library heavily, and has templates and inline members of its own.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace heavy {

template <class T> class Ring {
public:
    void push(T value) { items.push_back(std::move(value)); }
    const T &at(std::size_t index) const { return items[index % items.size()]; }

private:
    std::vector<T> items;
};

struct Record {
    std::string name;
    double weight = 0;
    bool operator<(const Record &other) const { return weight < other.weight; }
};

class Index {
public:
    void add(const Record &record);
    void watch(std::function<void(const Record &)> watcher);
    std::vector<Record> heaviest(std::size_t count) const;
    std::string describe(std::size_t age) const;

private:
    std::map<std::string, std::shared_ptr<Record>> byName;
    std::unordered_map<std::string, int> counts;
    std::vector<std::function<void(const Record &)>> watchers;
    Ring<std::string> recent;
};

void Index::add(const Record &record)
{
    byName[record.name] = std::make_shared<Record>(record);
    counts[record.name]++;
    recent.push(record.name);
    for (auto &watcher : watchers)
        watcher(record);
}

void Index::watch(std::function<void(const Record &)> watcher) { watchers.push_back(watcher); }

std::vector<Record> Index::heaviest(std::size_t count) const
{
    std::vector<Record> all;
    for (auto &pair : byName)
        all.push_back(*pair.second);
    std::sort(all.rbegin(), all.rend());
    all.resize(std::min(count, all.size()));
    return all;
}

std::string Index::describe(std::size_t age) const
{
    std::ostringstream out;
    out << recent.at(age) << ": " << counts.at(recent.at(age));
    return out.str();
}

}  // namespace heavy
