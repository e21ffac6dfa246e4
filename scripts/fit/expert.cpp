// Self-play for the expert: temporal-difference learning of the chance to win before a draw.
// Arguments: the number of games, and the first rate. Deals come on stdin, and weights go to stdout.
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "outlook.h"

constexpr int KEPT = 2, ROUNDS = 2, MAX_VARIANTS = 10, GAMES_A_STEP = 8, REPLAYS = 4;
constexpr float LAMBDA = 0.6f, EXPLORE = 0.02f, HOPELESS = 3;

struct Choice {
    Table table;
    int size;
    float value;
    bool varied = false;
};

// As busyaces.solver.turn: dig through the waste, and keep the best few tables at each depth.
vector<Choice>& choices(const Table& start, Outlook& outlook) {
    static vector<Choice> all;
    static vector<Table> tables, variants;
    static Rows rows;
    all.clear();
    tables.assign(1, start);
    float peak = -1e9;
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
        peak = std::max(peak, all[first].value);
        if (all[first].value < peak - HOPELESS) break;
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

// Plays on, and gives the chance that it ended on. With `close`, it adds the game's lessons to the
// gradient, and keeps the positions that could have gone either way.
float play(Game game, vector<Game>* close) {
    static Rows rows[92];
    static Sums sums[92];
    float values[92], bests[92];
    auto& [table, outlook, stock, drawn] = game;
    bool learning = close;
    table.join();
    int turns = 0;
    float result = -1;
    for (; drawn < 92 && result < 0; turns++) {
        outlook.stock = 92 - drawn;
        outlook.measure();
        auto& all = choices(table, outlook);
        Choice choice = *std::max_element(all.begin(), all.end(),
                                          [](auto& a, auto& b) { return a.value < b.value; });
        bests[turns] = chance(choice.value);
        if (learning && std::abs(choice.value) < 2.5f) close->push_back(game);
        if (learning && uniform() < EXPLORE) choice = all[randomness() % all.size()];
        table = choice.table;
        rows[turns].clear();
        outlook.waste_rows(choice.size, rows[turns]);
        outlook.table_rows(choice.size, table, rows[turns]);
        sums[turns] = Sums(), sums[turns].take(rows[turns]);
        sums[turns].finish();
        values[turns] = chance(choice.value);
        outlook.waste.resize(choice.size);
        outlook.waste.push_back(stock[drawn]);
        outlook.seen.add(stock[drawn++], 1);
        // A game that is as good as over teaches little, so most of those stop early.
        if (learning && std::abs(choice.value) > 6 && uniform() < 0.15f) result = values[turns];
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
        if (game % 16 == 1) won[soft] += play(Game(deal), nullptr), tried[soft]++;
        // Most games are easy, so close positions are played again with the stock shuffled.
        vector<Game> close;
        play(Game(deal), &close);
        for (int again = 0; again < REPLAYS && !close.empty(); again++) {
            Game replay = close[randomness() % close.size()];
            std::shuffle(replay.stock + replay.drawn, replay.stock + 92, randomness);
            play(replay, &close);
        }
        if (game % GAMES_A_STEP == 0) descend(rate * (1.005f - float(game) / games));
        if (game % (games / 10) == 0) {
            fprintf(stderr, "%ld games: classic %.1f%%, soft %.1f%%\n", game,
                    100 * won[0] / tried[0], 100 * won[1] / tried[1]);
            won[0] = won[1] = tried[0] = tried[1] = 0;
        }
    }
    fwrite(weights.all(), sizeof(float), Weights::SIZE, stdout);
}
