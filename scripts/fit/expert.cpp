// Self-play for the expert: temporal-difference learning of the chance to win before a draw.
// Arguments: the number of games, and the first rate. Deals come on stdin, and weights go to stdout.
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "network.h"
#include "table.h"

using std::clamp, std::min, std::vector;

constexpr int KEPT = 2, ROUNDS = 2, MAX_VARIANTS = 10, GAMES_A_STEP = 8;
constexpr float LAMBDA = 0.6f, EXPLORE = 0.02f;
std::mt19937 randomness(1);
float uniform() { return std::uniform_real_distribution<float>()(randomness); }

// What busyaces.search.outlook reads from a position. The names in capitals are its first rows.
struct Outlook {
    Cards seen;
    int stock;
    vector<int> waste, now, end;
    int states[64];
    Cards out;

    void measure() {
        Cards all = {{0xAAAAAA8, 0xAAAAAA8, 0xAAAAAA8, 0xAAAAAA8}}, cards = seen;
        now.clear(), end.clear();
        for (int card : waste) {
            all.add(card, -1), cards.add(card, -1);
            now.push_back(columns_to_lift(cards, card)), end.push_back(columns_to_lift(all, card));
        }
    }
    void waste_rows(int size, Rows& rows) {
        int stage = stock / 8, peak_now = 0, peak_end = 0;
        Cards above;
        out = seen;
        for (int j = size - 1; j >= 0; j--) {
            static const int DEPTHS[] = {0, 1, 2, 3, 4, 4, 5, 5, 5, 6, 6, 6, 6,
                                         7, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 9};
            int card = waste[j], rank = card & 15, depth = DEPTHS[min(size - 1 - j, 25)];
            int n = clamp(now[j] - 7, 0, 11), e = clamp(end[j] - 4, 0, 11);
            int rise_now = j ? clamp(now[j] - now[j - 1], -1, 1) : 0;
            int rise_end = j ? clamp(end[j] - end[j - 1], -1, 1) : 0;
            int order = !!above.copies(card - 1) + 2 * !!above.copies(card) +
                        4 * !!above.copies(card + 1);
            peak_now = std::max(peak_now, n), peak_end = std::max(peak_end, e);
            rows.add(card >> 4, {DEPTH + rank * 10 + depth, BARRIER + rank * 12 + peak_now,
                            RISE + (rise_end * 3 + rise_now + 4) * 10 + depth,
                            LATE + rank * 12 + e, ORDER + rank * 8 + order});
            rows.add(4, {NOW + n * 10 + depth, END + e * 12 + stage, BOTH + e * 12 + n});
            above.add(card, 1), out.add(card, -1);
        }
        rows.add(4, {STOCK + stock * 2 + soft, SIZE + min(size, 47),
                        PEAK_NOW + peak_now * 12 + stage, PEAK_END + peak_end * 12 + stage});
        for (int s = 0; s < 4; s++) {
            int* state = states + 16 * s;
            for (int r = 1; r <= 13; r++)
                state[r] = min(out.copies(16 * s + r) * 3 + above.copies(16 * s + r), 5);
            state[14] = 6;
            for (int r = 1; r < 13; r++)
                rows.add(s, {PAIR + (r - 1) * 36 + state[r] * 6 + state[r + 1]});
            rows.add(s, {STAGE + stock / 4 * 2 + soft});
        }
    }
    // After `waste_rows` for the same size.
    void table_rows(int size, const Table& table, Rows& rows) const {
        for (int s = 0; s < 4; s++) {
            const Suit& suit = table.suits[s];
            rows.add(s, {FOUNDATIONS + suit.high * 14 + suit.low});
            rows.add(s, {ASKS + min(suit.asks(), 5)});
            for (int i = 0; i < suit.columns; i++) {
                int t = top(suit.runs[i]), b = bottom(suit.runs[i]), card = 16 * s + b;
                rows.add(s, {RUN + t * 14 + b});
                rows.add(s, {GAP + min(b - t, 8) * 21 + states[card + 1] * 3 +
                                     out.copies(card + 2)});
            }
        }
        int empties = min(table.empties(), 7), next = size ? clamp(now[size - 1] - 7, 0, 11) : 0;
        rows.add(4, {EMPTIES + empties * 12 + stock / 8});
        rows.add(4, {SLACK + empties * 12 + next});
    }
};

struct Choice {
    Table table;
    int size;
    float value;
    bool varied = false;
};

// As busyaces.search.turn: dig through the waste, and keep the best few tables at each depth.
vector<Choice>& choices(const Table& start, Outlook& outlook) {
    static vector<Choice> all;
    static vector<Table> tables, variants;
    static Rows rows;
    all.clear();
    tables.assign(1, start);
    for (int size = outlook.waste.size(); !tables.empty(); size--) {
        int card = size ? outlook.waste[size - 1] : 0;
        if (card && tables[0].suits[card >> 4].is_spare(card & 15)) {
            variants.clear();
            for (auto& table : tables) table.takes(card, [&](Table t) { variants.push_back(t); });
            tables = variants;
            continue;
        }
        Sums shared;
        rows.clear(), outlook.waste_rows(size, rows), shared.take(rows);
        size_t first = all.size();
        auto judge = [&](const Table& table) {
            for (size_t i = first; i < all.size(); i++)
                if (all[i].table == table) return;
            Sums sums = shared;
            rows.clear(), outlook.table_rows(size, table, rows), sums.take(rows);
            all.push_back({table, size, sums.finish()});
        };
        auto rank = [&] {
            std::sort(all.begin() + first, all.end(), [](auto& a, auto& b) { return a.value > b.value; });
        };
        for (auto& table : tables) judge(table);
        rank();
        for (int round = 0; round < ROUNDS; round++) {
            auto best = std::find_if(all.begin() + first, all.end(), [](auto& c) { return !c.varied; });
            if (best == all.end()) break;
            best->varied = true;
            Table from = best->table;
            for (int s = 0; s < 4; s++) {
                variants.assign(1, from);
                for (size_t i = 0; i < variants.size() && variants.size() < MAX_VARIANTS; i++)
                    Table(variants[i]).steps(s, [&](Table t) {
                        if (!std::count(variants.begin(), variants.end(), t))
                            variants.push_back(t), judge(t);
                    });
            }
            rank();
        }
        tables.clear();
        for (size_t i = first, kept = 0; card && i < all.size() && kept < KEPT; i++) {
            size_t before = tables.size();
            all[i].table.takes(card, [&](Table t) { tables.push_back(t); });
            kept += tables.size() > before;
        }
    }
    return all;
}

bool comes_out(const Table& table, const vector<int>& waste, int size, std::set<std::string>& seen) {
    if (!size) return true;
    if (seen.size() > 2000 || !seen.emplace((const char*)&table, sizeof table).second) return false;
    bool won = false;
    table.takes(waste[size - 1], [&](Table t) { won = won || comes_out(t, waste, size - 1, seen); });
    for (int s = 0; s < 4 && !won; s++)
        table.steps(s, [&](Table t) { won = won || comes_out(t, waste, size, seen); });
    return won;
}

float chance(float value) { return 1 / (1 + std::exp(-value)); }

// Plays a deal and adds its lessons to the gradient. Gives the chance that it ended on.
float play(const uint8_t* deal, bool learning) {
    static Rows rows[92];
    static Sums sums[92];
    float values[92], bests[92];
    Table table;
    Outlook outlook;
    for (int i = 0; i < 12; i++) {
        table.suits[deal[i] >> 4].add(deal[i] & 15, deal[i] & 15);
        outlook.seen.add(deal[i], 1);
    }
    for (auto& suit : table.suits) suit.clear();
    table.join();
    int turns = 0;
    float result = -1;
    for (; turns < 92 && result < 0; turns++) {
        outlook.stock = 92 - turns;
        outlook.measure();
        auto& all = choices(table, outlook);
        Choice choice = *std::max_element(all.begin(), all.end(),
                                          [](auto& a, auto& b) { return a.value < b.value; });
        bests[turns] = chance(choice.value);
        if (learning && uniform() < EXPLORE) choice = all[randomness() % all.size()];
        table = choice.table;
        rows[turns].clear();
        outlook.waste_rows(choice.size, rows[turns]);
        outlook.table_rows(choice.size, table, rows[turns]);
        sums[turns] = Sums(), sums[turns].take(rows[turns]);
        sums[turns].finish();
        values[turns] = chance(choice.value);
        outlook.waste.resize(choice.size);
        outlook.waste.push_back(deal[12 + turns]);
        outlook.seen.add(deal[12 + turns], 1);
        // A game that is as good as over teaches little, so most of those stop early.
        if (learning && std::abs(choice.value) > 7 && uniform() < 0.1f) result = values[turns];
    }
    if (result < 0) {
        std::set<std::string> seen;
        result = comes_out(table, outlook.waste, outlook.waste.size(), seen);
    }
    float target = result;
    for (int turn = turns - 1; learning && turn >= 0; turn--) {
        sums[turn].blame(rows[turn], values[turn] - target);
        target = bests[turn] + LAMBDA * (target - values[turn]);
        target = clamp(target, 0.f, 1.f);
    }
    return result;
}

int main(int, char** arguments) {
    long games = atol(arguments[1]);
    float rate = atof(arguments[2]);
    randomize(randomness);
    double won[2] = {}, tried[2] = {};
    uint8_t deal[104];
    for (long game = 1; game <= games && fread(deal, 104, 1, stdin); game++) {
        soft = game % 5 == 0;
        if (game % 32 == 1) won[soft] += play(deal, false), tried[soft]++;
        else play(deal, true);
        if (game % GAMES_A_STEP == 0) descend(rate * (1.005f - float(game) / games));
        if (game % (games / 20) == 0) {
            fprintf(stderr, "%ld games: classic %.1f%%, soft %.1f%%\n", game,
                    100 * won[0] / tried[0], 100 * won[1] / tried[1]);
            won[0] = won[1] = tried[0] = tried[1] = 0;
        }
    }
    fwrite(weights.all(), sizeof(float), Weights::SIZE, stdout);
}
